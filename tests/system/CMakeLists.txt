# The library as one part of a process: threads, forks, memory limits and files.
