/* Each rule of the language that a script can break, and the tag that the error then carries. */
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/sink.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tests/unit/support/unit.h"

struct mistake {
	const char *tag, *script;
};

#define IN_CLAUSE(statements) "BEGIN { " statements " }"
#define RECORDS "struct in { int a : 3; long b; } in; struct out { int x, y; }; "
#define TRANSLATOR RECORDS "translator struct out < int n > { x = n; }; "

static const struct mistake in_tokens[] = {
	{ "D_EMPTY", "/* nothing */" },
	{ "D_SYNTAX", "/* open" },
	{ "D_SYNTAX", "/* a /* b */ BEGIN {}" },
	{ "D_SYNTAX", "BEGIN /1/" },
	{ "D_SYNTAX", IN_CLAUSE("x = \"a\" \"b\"") },
	{ "D_SYNTAX", IN_CLAUSE("int x") },
	{ "D_SYNTAX", IN_CLAUSE("x = $-1") },
	{ "D_SYNTAX", IN_CLAUSE("x = $$") },
	{ "D_SYNTAX", IN_CLAUSE("x = $0x") },
	{ "D_PROTO_ARG", IN_CLAUSE("d_path(\"text\")") },
	{ "D_CHR_NL", IN_CLAUSE("x = 'a") },
	{ "D_CHR_NULL", IN_CLAUSE("x = ''") },
	{ "D_CHR_OFLOW", IN_CLAUSE("x = '123456789'") },
	{ "D_STR_NL", IN_CLAUSE("x = \"a\nb\"") },
	{ "D_INT_DIGIT", IN_CLAUSE("x = 019") },
	{ "D_INT_OFLOW", IN_CLAUSE("x = 0x10000000000000000") },
	{ "D_INT_OFLOW", IN_CLAUSE("x = 9223372036854775808") },
	{ "D_MACRO_UNDEF", IN_CLAUSE("x = $1") },
	{ "D_MACRO_UNDEF", "pid$nobody:::entry {}" },
	{ "D_PDESC_INVAL", "a:b:c:d:e {}" },
	{ "D_PRAGCTL_INVAL", "#define X 1" },
	{ "D_PRAGERR", "#error stop" },
	{ "D_PRAGMA_DEPEND", "#pragma D depends_on library x.d" },
	{ "D_PRAGMA_INVAL", "#pragma D nonsense" },
	{ "D_PRAGMA_INVAL", "#pragma D attributes Solid/Stable/Common x" },
	{ "D_PRAGMA_MALFORM", "#pragma D option strsize = 3" },
	{ "D_PRAGMA_OPTSET", "#pragma D option nonsense" },
	{ "D_PRAGMA_UNUSED", "#pragma D binding \"1.0\" absent\nBEGIN {}" },
};

static const struct mistake in_declarations[] = {
	{ "D_DECL_ARRBIG", "char a[5000000000];" },
	{ "D_DECL_ARRNULL", "long a[];" },
	{ "D_DECL_ARRNULL", "long a[3][];" },
	{ "D_DECL_ARRSUB", "long a[0];" },
	{ "D_DECL_ARRSUB", "long a[pid];" },
	{ "D_DECL_BADCLASS", "static int x;" },
	{ "D_DECL_BFCONST", "struct s { int a : 0; };" },
	{ "D_DECL_BFSIZE", "struct s { short a : 17; };" },
	{ "D_DECL_BFTYPE", "struct s { int *a : 1; };" },
	{ "D_DECL_CHARATTR", "short char x;" },
	{ "D_DECL_CLASS", "extern self int x;" },
	{ "D_DECL_COMBO", "int double x;" },
	{ "D_DECL_DYNOBJ", "int a[3][string];" },
	{ "D_DECL_ENCONST", "enum { A = \"a\" };" },
	{ "D_DECL_ENOFLOW", "enum { A = 2147483647, B };" },
	{ "D_DECL_ENOFLOW", "enum { A = 0xffffffffffffffff };" },
	{ "D_DECL_IDRED", "int x; long x;" },
	{ "D_DECL_IDRED", "int execname;" },
	{ "D_DECL_IDRED", "typedef int t; typedef long t;" },
	{ "D_DECL_INCOMPLETE", "struct absent x;" },
	{ "D_DECL_LOCASSC", "this int a[string];" },
	{ "D_DECL_LONGINT", "long string x;" },
	{ "D_DECL_PARMCLASS", "int f(static int);" },
	{ "D_DECL_PROTO_NAME", "int f(void nothing);" },
	{ "D_DECL_PROTO_TYPE", "int a[void];" },
	{ "D_DECL_PROTO_VARARGS", "int a[int, ...];" },
	{ "D_DECL_PROTO_VOID", "int f(void, int);" },
	{ "D_DECL_SCOPE", "int module`x;" },
	{ "D_DECL_SCOPE", "struct module`s { int a; };" },
	{ "D_DECL_SIGNINT", "unsigned double x;" },
	{ "D_DECL_TYPERED", "union u { int a; }; union u { int a; };" },
	{ "D_DECL_USELESS", "long;" },
	{ "D_DECL_VOIDATTR", "long void *x;" },
	{ "D_DECL_VOIDOBJ", "void x;" },
	{ "D_DECL_VOIDOBJ", "struct s { void a; };" },
	{ "D_UNKNOWN", "struct s { int a, a; };" },
	{ "D_UNKNOWN", "long long long x;" },
	{ "D_IDENT_UNDEF", "inline int loop = loop + 1;" },
	{ "D_OP_INCOMPAT", "inline string s = 5;" },
	{ "D_PROV_BADNAME", "provider p1 { };" },
	{ "D_PROV_PRDUP", "provider p { probe a(); probe a(int); };" },
	{ "D_XLATE_INCOMPAT", RECORDS "translator struct out < int n > { x = \"s\"; };" },
	{ "D_XLATE_MEMB", RECORDS "translator struct out < int n > { z = n; };" },
	{ "D_XLATE_REDECL", TRANSLATOR "translator struct out < int m > { };" },
	{ "D_XLATE_SOU", "translator int < long n > { };" },
};

static const struct mistake in_expressions[] = {
	{ "D_ADDROF_BITFIELD", RECORDS IN_CLAUSE("&in.a") },
	{ "D_ADDROF_LVAL", IN_CLAUSE("&1") },
	{ "D_ADDROF_VAR", IN_CLAUSE("x = 1; &x") },
	{ "D_ARGS_IDX", IN_CLAUSE("args[1]") },
	{ "D_ARGS_IDX", IN_CLAUSE("args[pid]") },
	{ "D_ARR_BADREF", "int a[2];" IN_CLAUSE("a[0, 1]") },
	{ "D_ARR_BOUNDS", "int a[2];" IN_CLAUSE("a[-1]") },
	{ "D_ARR_LOCAL", IN_CLAUSE("this->a[1] = 1") },
	{ "D_CAST_INVAL", RECORDS IN_CLAUSE("(int)in") },
	{ "D_CG_DYN", IN_CLAUSE("curpsinfo") },
	{ "D_CG_EXPR", IN_CLAUSE("x = trace(1)") },
	{ "D_DEREF_NONPTR", IN_CLAUSE("*pid") },
	{ "D_DEREF_VOID", IN_CLAUSE("*alloca(1)") },
	{ "D_DIV_ZERO", IN_CLAUSE("pid % (1 - 1)") },
	{ "D_FUNC_IDENT", IN_CLAUSE("pid()") },
	{ "D_FUNC_UNDEF", IN_CLAUSE("absent()") },
	{ "D_FUNC_UNDEF", IN_CLAUSE("panic()") },
	{ "D_IDENT_BADREF", IN_CLAUSE("x = strlen") },
	{ "D_IDENT_BADREF", IN_CLAUSE("a[1] = 1; a = 2") },
	{ "D_IDENT_UNDEF", IN_CLAUSE("x = x + 1") },
	{ "D_KEY_TYPE", IN_CLAUSE("a[curpsinfo] = 1") },
	{ "D_OFFSETOF_BITFIELD", RECORDS IN_CLAUSE("offsetof(struct in, a)") },
	{ "D_OFFSETOF_TYPE", IN_CLAUSE("offsetof(long, a)") },
	{ "D_OP_ACT", IN_CLAUSE("pid ? trace(1) : trace(2)") },
	{ "D_OP_ARITH", IN_CLAUSE("-execname") },
	{ "D_OP_ARRFUN", "int a[2], b[2];" IN_CLAUSE("a = b") },
	{ "D_OP_DYN", IN_CLAUSE("x = curpsinfo") },
	{ "D_OP_INCOMPAT", IN_CLAUSE("execname == 1") },
	{ "D_OP_INCOMPAT", IN_CLAUSE("pid ? 1 : \"s\"") },
	{ "D_OP_INCOMPAT", IN_CLAUSE("alloca(1) + 1") },
	{ "D_OP_INCOMPLETE", "struct absent *p;" IN_CLAUSE("p->a") },
	{ "D_OP_INT", IN_CLAUSE("execname | 1") },
	{ "D_OP_LVAL", IN_CLAUSE("pid + 1 = 2") },
	{ "D_OP_PTR", RECORDS IN_CLAUSE("in->b") },
	{ "D_OP_SCALAR", IN_CLAUSE("!execname") },
	{ "D_OP_SOU", IN_CLAUSE("curpsinfo.pr_pid") },
	{ "D_OP_VFPTR", IN_CLAUSE("p = alloca(1); p++") },
	{ "D_OP_WRITE", IN_CLAUSE("timestamp = 1") },
	{ "D_OP_WRITE", IN_CLAUSE("args[0]++") },
	{ "D_OP_WRITE", IN_CLAUSE("curpsinfo->pr_pid = 1") },
	{ "D_PRED_SCALAR", "BEGIN /execname/ {}" },
	{ "D_PRED_SCALAR", IN_CLAUSE("if (execname) {}") },
	{ "D_PROTO_ARG", IN_CLAUSE("a[1] = 1; a[\"s\"] = 1") },
	{ "D_PROTO_LEN", IN_CLAUSE("a[1] = 1; a[1, 2] = 1") },
	{ "D_SIZEOF_BITFIELD", RECORDS IN_CLAUSE("sizeof (in.a)") },
	{ "D_SIZEOF_TYPE", IN_CLAUSE("sizeof (void)") },
	{ "D_STRINGOF_TYPE", RECORDS IN_CLAUSE("stringof(in)") },
	{ "D_TYPE_MEMBER", RECORDS IN_CLAUSE("in.c") },
	{ "D_VAR_UNDEF", IN_CLAUSE("x += 1") },
	{ "D_VAR_UNDEF", IN_CLAUSE("trace(self->x)") },
	{ "D_XLATE_NOCONV", TRANSLATOR IN_CLAUSE("xlate <struct out>(1).y") },
	{ "D_XLATE_NONE", TRANSLATOR IN_CLAUSE("xlate <struct out>(in).x") },
};

static const struct mistake in_calls[] = {
	{ "D_ALLOCA_SIZE", IN_CLAUSE("alloca(1 << 30)") },
	{ "D_FREOPEN_INVALID", IN_CLAUSE("freopen(\".\")") },
	{ "D_PRINTF_AGG_CONV", IN_CLAUSE("printf(\"%@d\", 1)") },
	{ "D_PRINTF_ARG_EXTRA", IN_CLAUSE("printf(\"%d\", 1, 2)") },
	{ "D_PRINTF_ARG_FMT", IN_CLAUSE("printf(execname)") },
	{ "D_PRINTF_ARG_PROTO", IN_CLAUSE("system(\"%s\")") },
	{ "D_PRINTF_ARG_TYPE", IN_CLAUSE("printf(\"%s\", (char *)0)") },
	{ "D_PRINTF_ARG_TYPE", IN_CLAUSE("printf(\"%f\", 1)") },
	{ "D_PRINTF_DYN_PROTO", IN_CLAUSE("printf(\"%*s\")") },
	{ "D_PRINTF_DYN_TYPE", IN_CLAUSE("printf(\"%*s\", \"a\", \"b\")") },
	{ "D_PRINTF_FMT_EMPTY", IN_CLAUSE("printf(\"\")") },
	{ "D_PRINT_SIZE", IN_CLAUSE("print(alloca(1))") },
	{ "D_PROTO_ARG", IN_CLAUSE("strlen(1)") },
	{ "D_PROTO_ARG", IN_CLAUSE("copyinto(0, 1, (void *)64)") },
	{ "D_PROTO_ARG", "char a[4];" IN_CLAUSE("bcopy(\"s\", &a[1], 1)") },
	{ "D_PROTO_LEN", IN_CLAUSE("rand(1)") },
	{ "D_PROTO_LEN", IN_CLAUSE("mutex_owned()") },
	{ "D_SYNTAX", IN_CLAUSE("printf(\"%q\", 1)") },
	{ "D_TRACEMEM_SIZE", IN_CLAUSE("tracemem(1, pid)") },
	{ "D_TRACE_DYN", IN_CLAUSE("trace(*curpsinfo)") },
	{ "D_TRACE_VOID", IN_CLAUSE("trace(exit(0))") },
	{ "D_USTACK_FRAMES", IN_CLAUSE("ustack(pid)") },
	{ "D_USTACK_STRSIZE", IN_CLAUSE("ustack(1, pid)") },
	{ "D_ACT_SPEC", IN_CLAUSE("speculate(1); raise(9)") },
	{ "D_AGG_COMM", IN_CLAUSE("commit(1); @ = count()") },
	{ "D_AGG_SPEC", IN_CLAUSE("speculate(1); @ = count()") },
	{ "D_COMM_DREC", IN_CLAUSE("if (pid) trace(1); commit(1)") },
	{ "D_DREC_COMM", IN_CLAUSE("commit(1); ustack()") },
	{ "D_EXIT_SPEC", IN_CLAUSE("speculate(1); exit(0)") },
	{ "D_SPEC_COMM", IN_CLAUSE("commit(1); speculate(1)") },
	{ "D_SPEC_DREC", IN_CLAUSE("trace(1); speculate(1)") },
	{ "D_SPEC_SPEC", IN_CLAUSE("speculate(1); speculate(1)") },
};

static const struct mistake in_aggregations[] = {
	{ "D_AGG_FUNC", IN_CLAUSE("@ = 1") },
	{ "D_AGG_MDIM", IN_CLAUSE("@[1][2] = count()") },
	{ "D_AGG_NULL", IN_CLAUSE("@ = count(); @") },
	{ "D_AGG_REDEF", IN_CLAUSE("@ = min(1); @ = max(1)") },
	{ "D_AGG_SCALAR", IN_CLAUSE("@ = avg(execname)") },
	{ "D_CG_EXPR", IN_CLAUSE("count()") },
	{ "D_CG_EXPR", IN_CLAUSE("x = sum(1)") },
	{ "D_KEY_TYPE", IN_CLAUSE("@[count()] = count()") },
	{ "D_CLEAR_AGGARG", IN_CLAUSE("clear(1)") },
	{ "D_IDENT_UNDEF", IN_CLAUSE("printa(@absent)") },
	{ "D_NORMALIZE_AGGARG", IN_CLAUSE("denormalize(1)") },
	{ "D_TRUNC_AGGARG", IN_CLAUSE("@[1] = count(); trunc(@[1])") },
	{ "D_PRINTA_AGGARG", IN_CLAUSE("printa(pid)") },
	{ "D_PRINTA_AGGKEY", IN_CLAUSE("@a = count(); @b[1] = count(); printa(@b, @a)") },
	{ "D_PRINTA_AGGPROTO", IN_CLAUSE("@a[\"s\"] = count(); @b[1] = count(); printa(@a, @b)") },
	{ "D_PRINTA_PROTO", IN_CLAUSE("printa(\"%@d\")") },
	{ "D_PRINTF_ARG_PROTO", IN_CLAUSE("@ = count(); printa(\"%d %@d\", @)") },
	{ "D_PRINTF_ARG_TYPE", IN_CLAUSE("@[1] = count(); printa(\"%s\", @)") },
	{ "D_PROTO_ARG", IN_CLAUSE("@[ustack()] = count(); @[usym(1)] = count()") },
	{ "D_LQUANT_BASETYPE", IN_CLAUSE("@ = lquantize(1, pid, 9)") },
	{ "D_LQUANT_BASEVAL", IN_CLAUSE("@ = lquantize(1, 1 << 31, 9)") },
	{ "D_LQUANT_LIMTYPE", IN_CLAUSE("@ = lquantize(1, 0, pid)") },
	{ "D_LQUANT_LIMVAL", IN_CLAUSE("@ = lquantize(1, 0, 1 << 31)") },
	{ "D_LQUANT_MISMATCH", IN_CLAUSE("@ = lquantize(1, 5, 5)") },
	{ "D_LQUANT_STEPLARGE", IN_CLAUSE("@ = lquantize(1, 0, 5, 6)") },
	{ "D_LQUANT_STEPSMALL", IN_CLAUSE("@ = lquantize(1, 0, 65536)") },
	{ "D_LQUANT_STEPTYPE", IN_CLAUSE("@ = lquantize(1, 0, 5, -1)") },
	{ "D_LQUANT_STEPVAL", IN_CLAUSE("@ = lquantize(1, 0, 70000, 65536)") },
	{ "D_LQUANT_MATCHBASE", IN_CLAUSE("@ = lquantize(1, 0, 5); @ = lquantize(1, 1, 5)") },
	{ "D_LQUANT_MATCHLIM", IN_CLAUSE("@ = lquantize(1, 0, 5); @ = lquantize(1, 0, 6)") },
	{ "D_LQUANT_MATCHSTEP", IN_CLAUSE("@ = lquantize(1, 0, 5); @ = lquantize(1, 0, 5, 2)") },
	{ "D_LLQUANT_FACTORTYPE", IN_CLAUSE("@ = llquantize(1, pid, 0, 3, 2)") },
	{ "D_LLQUANT_FACTORVAL", IN_CLAUSE("@ = llquantize(1, 1, 0, 3, 2)") },
	{ "D_LLQUANT_LMAGTYPE", IN_CLAUSE("@ = llquantize(1, 2, pid, 3, 2)") },
	{ "D_LLQUANT_LMAGVAL", IN_CLAUSE("@ = llquantize(1, 2, -1, 3, 2)") },
	{ "D_LLQUANT_HMAGTYPE", IN_CLAUSE("@ = llquantize(1, 2, 0, pid, 2)") },
	{ "D_LLQUANT_HMAGVAL", IN_CLAUSE("@ = llquantize(1, 2, 0, 63, 2)") },
	{ "D_LLQUANT_STEPTYPE", IN_CLAUSE("@ = llquantize(1, 2, 0, 3, 0)") },
	{ "D_LLQUANT_STEPVAL", IN_CLAUSE("@ = llquantize(1, 2, 0, 3, 3)") },
	{ "D_LLQUANT_MATCHFACTOR",
	  IN_CLAUSE("@ = llquantize(1, 2, 0, 3, 2); @ = llquantize(1, 4, 0, 3, 2)") },
	{ "D_LLQUANT_MATCHLMAG",
	  IN_CLAUSE("@ = llquantize(1, 2, 0, 3, 2); @ = llquantize(1, 2, 1, 3, 2)") },
	{ "D_LLQUANT_MATCHHMAG",
	  IN_CLAUSE("@ = llquantize(1, 2, 0, 3, 2); @ = llquantize(1, 2, 0, 4, 2)") },
	{ "D_LLQUANT_MATCHSTEPS",
	  IN_CLAUSE("@ = llquantize(1, 2, 0, 3, 2); @ = llquantize(1, 2, 0, 3, 4)") },
};

/* Compiles each clause for a probe whose one argument is an int. */
static struct error *compile(struct program *program, const char *script)
{
	static const struct probe_argument argument = { NULL, "int" };
	static const struct probe_signature signature = { 1, &argument };
	static const struct probe probe = { .name = { "", "", "", "" }, .signature = &signature };
	const struct routine *routine = NULL;

	TRY(program_parse(program, &(struct script_source){ SCRIPT_BY_NAME, script }));
	for (size_t i = 0; i < program_clause_count(program); i++)
		TRY(program_compile(program, program_clause(program, i), &probe, &routine));
	return program_finish(program);
}

static bool is_refused(const struct mistake *mistake, char *const *operand)
{
	struct options options;

	options_init(&options);
	options.errtags = true;

	struct program *program = program_create(&(struct program_setting){
		.options = &options,
		.log = &(struct log){ .program_name = "test" },
		.operands = operand,
		.operand_count = operand != NULL,
	});
	AUTO_ERROR struct error *error = compile(program, mistake->script);
	AUTO_FREE char *tag = xasprintf("[%s]", mistake->tag);
	bool has_tag = error && strstr(error->message, tag);

	if (!has_tag)
		print_error("%s\n\texpected %s: %s\n", mistake->script, tag,
			    error ? error->message : "it compiles");
	program_destroy(program);
	options_deinit(&options);
	return has_tag;
}

static void assert_refused(const struct mistake *mistakes, size_t count)
{
	size_t refused = 0;

	for (size_t i = 0; i < count; i++)
		refused += is_refused(&mistakes[i], NULL);
	assert_int_equal(refused, count);
}

static void tokens_and_directives(UNUSED void **state)
{
	assert_refused(in_tokens, COUNT_OF(in_tokens));
}

static void declarations(UNUSED void **state)
{
	assert_refused(in_declarations, COUNT_OF(in_declarations));
}

static void expressions(UNUSED void **state)
{
	assert_refused(in_expressions, COUNT_OF(in_expressions));
}

static void calls(UNUSED void **state)
{
	assert_refused(in_calls, COUNT_OF(in_calls));
}

static void aggregations(UNUSED void **state)
{
	assert_refused(in_aggregations, COUNT_OF(in_aggregations));
}

static void an_unused_operand(UNUSED void **state)
{
	assert_true(
		is_refused(&(struct mistake){ "D_MACRO_UNUSED", "BEGIN {}" }, (char *[]){ "1" }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tokens_and_directives), cmocka_unit_test(declarations),
		cmocka_unit_test(expressions),           cmocka_unit_test(calls),
		cmocka_unit_test(aggregations),          cmocka_unit_test(an_unused_operand),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
