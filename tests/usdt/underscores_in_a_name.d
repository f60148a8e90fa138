/*
 * The name as the program's source spells it is a common mistake.
 *
 * target: marks
 * status: 1
 * stderr: write - for each __
 */
marks$target:::job__entry {}
