/*
 * No call is lost while another thread passes the same trap.
 *
 * target: workers --threads 4 --calls 1000
 * expect: 4000
 */
pid$target:a.out:work:entry { @calls = count(); }
