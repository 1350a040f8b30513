/* bequest: the C and C++ interface of QuEST 4.3. docs/api.md describes it. */
#ifndef QUEST_H
#define QUEST_H

#include "quest/include/config.h"
#include "quest/include/types.h"
#include "quest/include/amplitudes.h"
#include "quest/include/inlines.h"

#ifdef __cplusplus
#include "quest/include/arithmetic.h"
#include "quest/include/overloads.h"
#include "quest/include/operator_overloads.h"
#include "quest/include/variational_overloads.h"
#include "quest/include/program_overloads.h"
#else
#include "quest/include/generics.h"
#endif

#if defined(QUEST_SOURCE_VERSION) && (QUEST_SOURCE_VERSION < 40 || QUEST_SOURCE_VERSION > 43)
#error "QUEST_SOURCE_VERSION must be 40, 41, 42 or 43."
#elif !defined(QUEST_SOURCE_VERSION) || QUEST_SOURCE_VERSION < 43
#include "quest/include/version4.h"
#endif

#if QUEST_INCLUDE_DEPRECATED_FUNCTIONS || (defined(INCLUDE_DEPRECATED_FUNCTIONS) && INCLUDE_DEPRECATED_FUNCTIONS)
#include "quest/include/deprecated.h"
#endif

/* A program that opens the library with dlopen defines QUEST_DLOPEN, and so refers to none of its symbols. */
#ifndef QUEST_DLOPEN
#include "quest/include/startup.h"
#endif

#endif
