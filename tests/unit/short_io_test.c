/* What is left to do of a call that has done a part of its work. Our own memory is the target's. */
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "tests/unit/support/unit.h"
#include "tracer/task/syscall/short_io_piece.h"
#include "tracer/task/thread.h"

static bool read_own(UNUSED void *context, uint64_t address, void *bytes, size_t size)
{
	memcpy(bytes, (const void *)(uintptr_t)address, size);
	return true;
}

static bool write_own(UNUSED void *context, uint64_t address, const void *bytes, size_t size)
{
	memcpy((void *)(uintptr_t)address, bytes, size);
	return true;
}

static struct iovec room[16];

static bool next_piece(struct syscall_request whole, int64_t done, struct syscall_request *piece)
{
	struct thread thread = {
		.memory = { read_own, write_own, NULL },
		.call = { .request = whole, .short_io = { .done = done, .enough = UINT64_MAX } },
	};
	struct range range = { (uintptr_t)room, (uintptr_t)room + sizeof room };

	return short_io_next_piece(&thread, range, piece);
}

static void a_buffer_goes_on_after_what_is_done(UNUSED void **state)
{
	struct syscall_request whole = { SYS_write, { 1, 0x1000, 100 } }, piece;

	assert_true(next_piece(whole, 30, &piece));
	assert_int_equal(piece.number, SYS_write);
	assert_int_equal(piece.arguments[1], 0x1000 + 30);
	assert_int_equal(piece.arguments[2], 70);
	assert_false(next_piece(whole, 100, &piece));
}

static void a_vector_is_cut_in_a_copy(UNUSED void **state)
{
	char data[60];
	struct iovec parts[] = { { data, 10 }, { data + 10, 20 }, { data + 30, 30 } };
	struct syscall_request whole = { SYS_writev, { 1, (uintptr_t)parts, 3 } }, piece;

	assert_true(next_piece(whole, 15, &piece));
	assert_int_equal(piece.arguments[1], (uintptr_t)room);
	assert_int_equal(piece.arguments[2], 2);
	assert_ptr_equal(room[0].iov_base, data + 15);
	assert_int_equal(room[0].iov_len, 15);
	assert_int_equal(room[1].iov_len, 30);
	assert_int_equal(parts[1].iov_len, 20);
	assert_false(next_piece(whole, 60, &piece));
}

static void control_data_is_not_sent_twice(UNUSED void **state)
{
	char data[10], control[24];
	struct iovec part = { data, sizeof data };
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof control };
	struct syscall_request piece;

	assert_true(next_piece((struct syscall_request){ SYS_sendmsg, { 3, (uintptr_t)&message } },
			       4, &piece));
	memcpy(&message, (const void *)(uintptr_t)piece.arguments[1], sizeof message);
	assert_int_equal(message.msg_controllen, 0);
	assert_int_equal(message.msg_iov[0].iov_len, 6);
}

static void a_peek_starts_over(UNUSED void **state)
{
	struct syscall_request whole = { SYS_recvfrom, { 3, 0x1000, 100, MSG_PEEK | MSG_WAITALL } };
	struct syscall_request piece;

	assert_true(next_piece(whole, 30, &piece));
	assert_memory_equal(&piece, &whole, sizeof whole);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_buffer_goes_on_after_what_is_done),
		cmocka_unit_test(a_vector_is_cut_in_a_copy),
		cmocka_unit_test(control_data_is_not_sent_twice),
		cmocka_unit_test(a_peek_starts_over),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
