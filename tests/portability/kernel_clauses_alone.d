/*
 * BEGIN by itself does not make such a script worth running.
 *
 * status: 1
 * stderr: fbt.*kernel
 */
BEGIN { printf("Tracing...\n"); }
fbt::vfs_read:entry { @ = count(); }
