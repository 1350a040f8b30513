/* The C++ overloads of the functions for programs. */
#ifndef BEQUEST_PROGRAM_OVERLOADS_H
#define BEQUEST_PROGRAM_OVERLOADS_H

#endif
