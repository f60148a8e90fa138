/*
 * What every script finds defined. A script or its headers may define any of these types again.
 *
 * Functions whose names start with two underscores ask for a fact (dlang/runtime/fact.h). Each
 * runs only when a clause reads the variable or the member that it stands behind.
 */

typedef signed char int8_t, __s8, s8;
typedef short int16_t, __s16, s16;
typedef int int32_t, __s32, s32;
typedef long int64_t, __s64, s64, intptr_t, intmax_t, ssize_t, ptrdiff_t, off_t, loff_t, time_t;
typedef long long longlong_t, hrtime_t;
typedef unsigned char uint8_t, __u8, u8, uchar_t, u_char;
typedef unsigned short uint16_t, __u16, u16, ushort_t, ushort, u_short, in_port_t, sa_family_t;
typedef unsigned int uint32_t, __u32, u32, uint_t, uint, u_int;
typedef unsigned long uint64_t, __u64, u64, uintptr_t, uintmax_t, size_t, ulong_t, ulong, u_long;
typedef unsigned long long u_longlong_t;
typedef _Bool bool;

typedef int pid_t, id_t, lwpid_t, processorid_t, taskid_t, projid_t, poolid_t, zoneid_t, ctid_t;
typedef int clockid_t, key_t, wchar_t, boolean_t;
typedef unsigned int uid_t, gid_t, mode_t, socklen_t, ipaddr_t, in_addr_t;
typedef unsigned long dev_t, ino_t, user_addr_t, user_size_t;
typedef long user_ssize_t;
typedef char *caddr_t;

/* The C compiler's own types, which its headers mention. */
typedef __int128 __int128_t, __uint128_t;
typedef short _Float16;
typedef float _Float32;
typedef double _Float64, _Float32x;
typedef long double _Float64x;
typedef __int128 _Float128, __float128;

typedef struct timespec {
	time_t tv_sec;
	long tv_nsec;
} timespec_t, timestruc_t;

struct in_addr {
	in_addr_t s_addr;
};

typedef struct in6_addr {
	union {
		union {
			uint8_t u6_addr8[16];
			uint16_t u6_addr16[8];
			uint32_t u6_addr32[4];
		} in6_u;
		uint8_t s6_addr[16];
	};
} in6_addr_t;

typedef struct siginfo {
	int si_signo, si_errno, si_code;
	union {
		struct {
			pid_t si_pid;
			uid_t si_uid;
			int si_status;
		};
		void *si_addr;
		long __padding[14];
	};
} siginfo_t;

/* The probe and its firing. */

inline int64_t arg0 = __argument(0), arg1 = __argument(1), arg2 = __argument(2),
	arg3 = __argument(3), arg4 = __argument(4), arg5 = __argument(5), arg6 = __argument(6),
	arg7 = __argument(7), arg8 = __argument(8), arg9 = __argument(9);
inline string probeprov = __probe_provider(), probemod = __probe_module(),
	probefunc = __probe_function(), probename = __probe_name();
inline uint_t id = __probe_id();
inline uint64_t epid = (uint64_t)id << 32 | __clause_number();
inline uint64_t timestamp = __timestamp(), vtimestamp = __vtimestamp();
inline uint64_t machtimestamp = timestamp;
inline int64_t walltimestamp = __walltimestamp();

/* The firing thread and its process. */

inline pid_t pid = __pid(), ppid = __process_ppid(pid);
inline id_t tid = __tid();
inline uid_t uid = __process_uid(pid);
inline gid_t gid = __process_gid(pid);
inline processorid_t cpu = __cpu();
inline int errno = __errno();
inline string execname = __execname(), cwd = __cwd(), root = __root();
inline string cmdline = __command_line(pid), execargs = cmdline;
inline uint64_t ucaller = __ucaller(), uregs[int number] = __register(number);
inline uint32_t ustackdepth = __ustackdepth();
inline string ubacktrace = __backtrace();

/* The thread's latest system call, and a signal, as strace shows them and as JSON. */

inline string calltext = __call_text(), calljson = __call_json(), resulttext = __result_text();
inline string argtext[int index] = __argument_text(index);
inline string argpath[int index] = __argument_path(index);
inline string signaltext = __signal_text(0), signaljson = __signal_text(1);
inline string signame[int number] = __signal_name(number);

/* The kernel's own, as far as they can be stood in for. */

inline uintptr_t caller = 0;
inline uint32_t stackdepth = 0, ipl = 0;
typedef void kthread_t;
inline kthread_t *curthread = (void *)tid, *curproc = (void *)pid;
inline string zonename = "global";

translator timestruc_t < int64_t ns > {
	tv_sec = ns / 1000000000;
	tv_nsec = ns % 1000000000;
};

typedef struct psinfo {
	int pr_nlwp;
	pid_t pr_pid, pr_ppid, pr_pgid, pr_sid;
	uid_t pr_uid, pr_euid;
	gid_t pr_gid, pr_egid;
	uintptr_t pr_addr;
	size_t pr_size, pr_rssize;
	timestruc_t pr_start, pr_time;
	char pr_fname[16], pr_psargs[80];
	int pr_argc;
	uintptr_t pr_argv, pr_envp;
	char pr_dmodel;
	taskid_t pr_taskid;
	projid_t pr_projid;
	poolid_t pr_poolid;
	zoneid_t pr_zoneid;
	ctid_t pr_contract;
} psinfo_t;

translator psinfo_t < pid_t process > {
	pr_nlwp = __process_threads(process);
	pr_pid = process;
	pr_ppid = __process_ppid(process);
	pr_pgid = __process_pgid(process);
	pr_sid = __process_sid(process);
	pr_uid = __process_uid(process);
	pr_euid = __process_euid(process);
	pr_gid = __process_gid(process);
	pr_egid = __process_egid(process);
	pr_addr = 0;
	pr_size = __process_size_kb(process);
	pr_rssize = __process_resident_kb(process);
	pr_start = xlate <timestruc_t>(__process_start_ns(process));
	pr_time = xlate <timestruc_t>(__process_cpu_ns(process));
	pr_fname = __command_name(process);
	pr_psargs = __command_line(process);
	pr_argc = __process_argc(process);
	pr_argv = __process_argv(process);
	pr_envp = __process_envp(process);
	pr_dmodel = PR_MODEL_LP64;
	pr_taskid = 0;
	pr_projid = 0;
	pr_poolid = 0;
	pr_zoneid = 0;
	pr_contract = 0;
};

inline psinfo_t *curpsinfo = xlate <psinfo_t *>(pid);

typedef struct lwpsinfo {
	int pr_flag;
	lwpid_t pr_lwpid;
	uintptr_t pr_addr, pr_wchan;
	char pr_stype, pr_state, pr_sname;
	signed char pr_nice;
	short pr_syscall;
	int pr_pri;
	char pr_clname[8], pr_name[16];
	processorid_t pr_onpro, pr_bindpro;
	int pr_bindpset;
} lwpsinfo_t;

inline char __state_number[char letter] =
	letter == 'R' ? SRUN : letter == 'Z' ? SZOMB : letter == 'T' || letter == 't' ? SSTOP : SSLEEP;

translator lwpsinfo_t < lwpid_t thread > {
	pr_flag = 0;
	pr_lwpid = thread;
	pr_addr = 0;
	pr_wchan = 0;
	pr_stype = 0;
	pr_state = __state_number[__thread_state(thread)];
	pr_sname = __thread_state(thread);
	pr_nice = __thread_nice(thread);
	pr_pri = __thread_priority(thread);
	pr_name = __command_name(thread);
	pr_onpro = __thread_cpu(thread);
	pr_syscall = 0;
	pr_clname = "";
	pr_bindpro = -1;
	pr_bindpset = -1;
};

inline lwpsinfo_t *curlwpsinfo = xlate <lwpsinfo_t *>(tid);

typedef struct cpuinfo {
	processorid_t cpu_id;
	int cpu_pset, cpu_chip, cpu_lgrp;
} cpuinfo_t;

translator cpuinfo_t < processorid_t number > {
	cpu_id = number;
	cpu_pset = 0;
	cpu_chip = 0;
	cpu_lgrp = 0;
};

inline cpuinfo_t *curcpu = xlate <cpuinfo_t *>(cpu);

typedef struct fileinfo {
	string fi_name, fi_dirname, fi_pathname;
	off_t fi_offset;
	string fi_fs, fi_mount;
	int fi_oflags;
} fileinfo_t;

/* A pipe, a socket or a closed descriptor has a name but lies in no directory. */
inline string __file_name[string path] = path[0] == '/' ? basename(path) : path;
inline string __file_directory[string path] = path[0] == '/' ? dirname(path) : "<none>";

translator fileinfo_t < int descriptor > {
	fi_name = __file_name[__file_path(descriptor)];
	fi_dirname = __file_directory[__file_path(descriptor)];
	fi_pathname = __file_path(descriptor);
	fi_offset = __file_offset(descriptor);
	fi_fs = __file_system(descriptor);
	fi_mount = __file_mount(descriptor);
	fi_oflags = __file_flags(descriptor);
};

inline fileinfo_t fds[int descriptor] = xlate <fileinfo_t>(descriptor);
