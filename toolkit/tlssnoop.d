#!/usr/bin/env -S udtrace -s
/*
 * The plain text that a process sends and receives through OpenSSL or GnuTLS.
 *
 * Usage: tlssnoop.d {-c COMMAND | -p PID | --name NAME} [BYTES]
 *
 * Each call that moved data is a line, with its first BYTES bytes (16384 at most, and by default)
 * as a C string. Passwords and cookies are shown too, so take care where the output goes.
 */
#pragma D option quiet
#pragma D option follow
#pragma D option zdefs
#pragma D option optional
#pragma D option defaultargs
#pragma D option strsize=65k

inline size_t MOST_SHOWN = $1 > 0 && $1 < 16384 ? $1 : 16384;

/* The call in progress. A call that does not return its count stores it through a pointer. */
self uintptr_t session, buffer, count_pointer;

BEGIN
{
	origin = timestamp;
	printf("%8s %7s %-14s %-4s %7s %s\n", "TIME_MS", "PID", "SESSION", "WAY", "BYTES", "DATA");
}

pid$target::SSL_read:entry, pid$target::SSL_write:entry, pid$target::gnutls_record_recv:entry,
pid$target::gnutls_record_recv_seq:entry, pid$target::gnutls_record_send:entry,
pid$target::gnutls_record_send2:entry, pid$target::gnutls_record_recv_early_data:entry,
pid$target::SSL_read_ex:entry, pid$target::SSL_write_ex:entry, pid$target::SSL_write_ex2:entry,
pid$target::SSL_read_early_data:entry, pid$target::SSL_write_early_data:entry
{
	self->session = arg0;
	self->buffer = arg1;
	self->count_pointer = 0;
}

pid$target::SSL_read_ex:entry, pid$target::SSL_write_ex:entry,
pid$target::SSL_read_early_data:entry, pid$target::SSL_write_early_data:entry
{ self->count_pointer = arg3; }

pid$target::SSL_write_ex2:entry { self->count_pointer = arg4; }

/* Where one of these calls another, the inner return is shown and the outer finds no buffer. */
pid$target::SSL_read:return, pid$target::SSL_write:return, pid$target::gnutls_record_recv:return,
pid$target::gnutls_record_recv_seq:return, pid$target::gnutls_record_send:return,
pid$target::gnutls_record_send2:return, pid$target::gnutls_record_recv_early_data:return,
pid$target::SSL_read_ex:return, pid$target::SSL_write_ex:return, pid$target::SSL_write_ex2:return,
pid$target::SSL_read_early_data:return, pid$target::SSL_write_early_data:return
/self->buffer/
{
	this->count = !self->count_pointer ? (long)(int)arg1 :
	    (int)arg1 == 1 ? *(long *)self->count_pointer : 0;
	if (this->count > 0) {
		calls++;
		printf("%8d %7d %-14p %-4s %7d %s%s\n", (timestamp - origin) / 1000000, pid,
		    self->session,
		    strstr(probefunc, "_read") != NULL || strstr(probefunc, "_recv") != NULL ?
		    "recv" : "send", this->count,
		    copyinquote(self->buffer, this->count < MOST_SHOWN ? this->count : MOST_SHOWN),
		    this->count > MOST_SHOWN ? "..." : "");
	}
	self->session = self->buffer = self->count_pointer = 0;
}

/* These lead to data that none of the functions above is given. */
pid$target::BIO_f_ssl:entry, pid$target::SSL_sendfile:entry,
pid$target::gnutls_record_recv_packet:entry, pid$target::gnutls_record_send_file:entry,
pid$target::gnutls_record_send_range:entry, pid$target::gnutls_record_send_early_data:entry
/!is_told[pid, probefunc]/
{
	is_told[pid, probefunc] = 1;
	printf("Process %d uses %s(), whose data is not shown.\n", pid, probefunc);
}

END /!calls/
{
	printf("No data was seen. Go, Java and programs with NSS or rustls have a TLS of their own.\n");
}
