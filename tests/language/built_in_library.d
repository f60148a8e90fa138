/*
 * The constants are those of this machine, and the translators agree with the plain variables.
 *
 * expect: 2 9 64 10 8
 * expect: 1 1 1
 * expect: 1 1
 * expect: <none> global 1
 * expect: 1 1
 * expect: 1 1 0 -1
 */
BEGIN
{
	printf("%d %d %d %d %d\n", ENOENT, SIGKILL, O_CREAT, AF_INET6, sizeof (user_addr_t));
	printf("%d %d %d\n", curpsinfo->pr_pid == $pid, curpsinfo->pr_ppid == ppid,
	       curlwpsinfo->pr_lwpid == tid);
	printf("%d %d\n", curpsinfo->pr_fname == execname, curpsinfo->pr_start.tv_sec > 0);
	printf("%s %s %d\n", fds[999].fi_name, zonename, epid == (1 << 32));
	whole = *curpsinfo;
	printf("%d %d\n", whole.pr_uid == $uid, whole.pr_fname == execname);
	printf("%d %d %d %d\n", machtimestamp == timestamp, walltimestamp > 1000000000 * 1000000000,
	       curcpu->cpu_chip, curlwpsinfo->pr_bindpro);
	exit(0);
}
