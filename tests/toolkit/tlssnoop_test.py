"""tlssnoop.d, on both ends of a connection over a pair of sockets. Its ciphers need no keys."""

from harness import Box, found, rows, same
from harness.toolkit import run_tool

OPENSSL = r"""
import socket, ssl, threading
def end(sock, is_server):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if is_server else ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers("AECDH:@SECLEVEL=0")
    ends[is_server] = context.wrap_socket(sock, server_side=is_server)
ends, (a, b) = {}, socket.socketpair()
server = threading.Thread(target=end, args=(a, True))
server.start(); end(b, False); server.join()
ends[False].sendall(b"GET /\r\n\0\x1b"); ends[True].recv(1000)
ends[True].setblocking(False)
try:
    ends[True].recv(1000)
except ssl.SSLWantReadError:
    ends[True].sendall(b"0123456789abc"); ends[False].recv(4)
"""
GNUTLS = r"""
import socket, threading
from ctypes import *
tls = CDLL("libgnutls.so.30")
SERVER, CLIENT, ANONYMOUS = 1, 2, 2
def end(sock, role, allocate):
    session, credentials = c_void_p(), c_void_p()
    tls.gnutls_init(byref(session), role); allocate(byref(credentials))
    tls.gnutls_priority_set_direct(session, b"NORMAL:-VERS-TLS1.3:+ANON-ECDH", None)
    tls.gnutls_credentials_set(session, ANONYMOUS, credentials)
    tls.gnutls_transport_set_int2(session, sock.fileno(), sock.fileno())
    assert tls.gnutls_handshake(session) == 0
    ends[role] = session
ends, (a, b), buffer = {}, socket.socketpair(), create_string_buffer(1000)
server = threading.Thread(target=end, args=(a, SERVER, tls.gnutls_anon_allocate_server_credentials))
server.start(); end(b, CLIENT, tls.gnutls_anon_allocate_client_credentials); server.join()
tls.gnutls_record_send(ends[CLIENT], b"GET /\r\n\0\x1b", 9)
tls.gnutls_record_recv(ends[SERVER], buffer, 1000)
a.setblocking(False)
assert tls.gnutls_record_recv(ends[SERVER], buffer, 1000) < 0
tls.gnutls_record_send(ends[SERVER], b"0123456789abc", 13)
tls.gnutls_record_recv(ends[CLIENT], buffer, 4)
"""


def check_exchange(box: Box, program: str) -> None:
    out = run_tool(box, "tlssnoop.d", f"/usr/bin/python3 {box.write('ends.py', program)}", "10")
    same("\n".join(row.split(" ", 3)[3] for row in rows(out)[1:]),
         [r'send 9 "GET /\r\n\000\033"', r'recv 9 "GET /\r\n\000\033"',
          'send 13 "0123456789"...', 'recv 4 "0123"'])


def test_openssl(box: Box) -> None:
    check_exchange(box, OPENSSL)


def test_gnutls(box: Box) -> None:
    check_exchange(box, GNUTLS)


def test_silence_is_explained(box: Box) -> None:
    found("No data was seen", run_tool(box, "tlssnoop.d", "chain"))
