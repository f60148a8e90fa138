/*
 * status: 1
 * stderr: a period of at least 200us
 */
tick-10us {}
