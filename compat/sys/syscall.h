#pragma once

#include_next <sys/syscall.h>

#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif
