#!/usr/bin/env -S udtrace -s
/*
 * The calls that a program makes into its libraries, and not those that they make in turn.
 *
 * Usage: libcalls.d {-c COMMAND | -p PID} [-x follow] [FUNCTION]
 *
 * FUNCTION is a glob, such as 'str*'. A callback's calls are indented. A function that is not in
 * the table below is shown with three numbers, whatever it takes.
 */
#pragma D option quiet
#pragma D option defaultargs
#pragma D option noerror

inline int SHOWN = 48; /* characters of a string */

string shape[string];
self int depth;
self int latest[string], outer[int]; /* the depth of a function's call, and of its last before */
self uintptr_t sp_at[int];
id_t open_thread; /* whose line still lacks its result */
int open_depth;

/* As under -F, the indentation starts again every 64 calls, behind the depth. */
inline string level = self->depth < 64 ? "" : strjoin(strjoin("[", lltostr(self->depth)), "] ");
inline int indent = self->depth % 64 * 2;

/* The result, then each argument: s is a string, n a number or an address, and v nothing. */
BEGIN
{
	shape["abort"] = shape["tzset"] = "v";
	shape["free"] = shape["exit"] = shape["_exit"] = "vn";
	shape["perror"] = "vs";
	shape["qsort"] = "vnnn";
	shape["__errno_location"] = shape["getpid"] = shape["fork"] = shape["getchar"] = "n";
	shape["__ctype_b_loc"] = shape["__ctype_get_mb_cur_max"] = shape["getuid"] = "n";
	shape["malloc"] = shape["close"] = shape["fclose"] = shape["fflush"] = "nn";
	shape["putchar"] = shape["isatty"] = shape["readdir"] = shape["closedir"] = "nn";
	shape["pthread_mutex_lock"] = shape["pthread_mutex_unlock"] = shape["fileno"] = "nn";
	shape["calloc"] = shape["realloc"] = shape["fputc"] = shape["putc"] = "nnn";
	shape["strlen"] = shape["puts"] = shape["atoi"] = shape["atol"] = shape["system"] = "ns";
	shape["opendir"] = shape["unlink"] = shape["chdir"] = "ns";
	shape["fputs"] = shape["fputs_unlocked"] = shape["open"] = shape["open64"] = "nsn";
	shape["access"] = shape["stat"] = shape["lstat"] = shape["dlopen"] = "nsn";
	shape["printf"] = shape["strtol"] = shape["strtoul"] = shape["execve"] = "nsnn";
	shape["fprintf"] = shape["sprintf"] = shape["__printf_chk"] = "nnsn";
	shape["snprintf"] = shape["__fprintf_chk"] = "nnns";
	shape["strcmp"] = shape["strcasecmp"] = shape["strcoll"] = shape["strspn"] = "nss";
	shape["strcspn"] = shape["fopen"] = shape["fopen64"] = shape["rename"] = "nss";
	shape["strncmp"] = shape["strncasecmp"] = shape["setenv"] = "nssn";
	shape["dlsym"] = "nns";
	shape["strerror"] = "sn";
	shape["getenv"] = shape["strdup"] = shape["textdomain"] = shape["gettext"] = "ss";
	shape["strchr"] = shape["strrchr"] = "ssn";
	shape["strstr"] = shape["strcat"] = shape["strtok"] = shape["bindtextdomain"] = "sss";
	shape["strcpy"] = shape["setlocale"] = "sns";
	shape["dcgettext"] = "sssn";
	shape["fgets"] = "snnn";
}

inline string thread = tid == $target ? "" : strjoin(strjoin("[", lltostr(tid)), "] ");
inline string letters = shape[probefunc] != NULL ? shape[probefunc] : "nnnn";

/* An int fills only half of its register, so -1 may come as 0xffffffff. */
inline string number[int64_t n] =
    n >> 32 == 0 && (int)n < 0 && (int)n > -4096 ? lltostr((int)n) :
    n > -4096 && n < 1 << 20 ? lltostr(n) : lltostr(n, 16);

inline string text[uintptr_t at] = at == 0 ? "NULL" :
    strjoin(strquote(copyinstr(at, SHOWN)), strlen(copyinstr(at, SHOWN + 1)) > SHOWN ? "..." : "");

inline string shown[int i, int64_t n] = letters[i] == 's' ? text[n] : number[n];
inline string listed[int i, string value] =
    i < strlen(letters) ? strjoin(i > 1 ? ", " : "", value) : "";

/* A callback's calls lie deeper in the stack. If this one does not, the last has been abandoned. */
libcall$target:a.out:$$1:entry /self->depth && uregs[R_SP] + 8 >= self->sp_at[self->depth]/
{
	self->depth--;
}

/* A bad pointer ends the second clause, and the numbers from the first remain. */
libcall$target:a.out:$$1:entry
{
	this->a = number[arg0];
	this->b = number[arg1];
	this->c = number[arg2];
}

libcall$target:a.out:$$1:entry
{
	this->a = shown[1, arg0];
	this->b = strlen(letters) > 2 ? shown[2, arg1] : "";
	this->c = strlen(letters) > 3 ? shown[3, arg2] : "";
}

libcall$target:a.out:$$1:entry
{
	printf("%s%s%s%*s%s(%s%s%s)", open_thread ? " ...\n" : "", thread, level, indent, "",
	    probefunc, listed[1, this->a], listed[2, this->b], listed[3, this->c]);
	self->outer[++self->depth] = self->latest[probefunc];
	self->latest[probefunc] = open_depth = self->depth;
	self->sp_at[self->depth] = uregs[R_SP];
	open_thread = tid;
}

/* Calls that longjmp() or an exception has skipped never return, so the depth is looked up. */
libcall$target:a.out:$$1:return
{
	this->depth = self->latest[probefunc] ? self->latest[probefunc] : self->depth + 1;
	self->latest[probefunc] = self->outer[this->depth];
	self->depth = this->depth - 1;
	this->result = number[arg1];
}

libcall$target:a.out:$$1:return { this->result = shown[0, arg1]; }

libcall$target:a.out:$$1:return
{
	if (open_thread != tid || open_depth != this->depth)
		printf("%s%s%s%*s... %s", open_thread ? " ...\n" : "", thread, level, indent, "",
		    probefunc);
	printf("%s\n", letters[0] == 'v' ? "" : strjoin(" = ", this->result));
	open_thread = 0;
}
