/*
 * status: 1
 * stderr: -c
 */
profile-97 {}
