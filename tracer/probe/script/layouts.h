/*
 * tracer/probe/script/layouts.h: offsets and constants from interpreters' headers.
 *
 * Made by mk/runtime-layouts, which says what each number is.
 */
#pragma once

#include <stdint.h>

/* CPython. */
struct python_layout {
	uint32_t version, is_published, thread_cframe, cframe_previous, frame_is_entry,
		owned_by_c_stack, wide_header_extra;
};

extern const struct python_layout python_layout_table[3];

/* The same rows. With is_published, each says where _PyRuntime has the offset. */
struct python_offsets {
	uint32_t first_interpreter, interpreter_next, first_thread, thread_next, thread_id,
		current_frame, frame_previous, frame_code, frame_instruction, frame_owner,
		code_file, code_name, code_lines, code_first_line, code_instructions, object_type,
		bytes_size, bytes_data, string_state, string_length, string_header;
};

extern const struct python_offsets python_offsets_table[3];

/* PHP, without thread safety. */
struct php_layout {
	uint32_t version, table_buckets, table_used, module_api, module_version, current_frame,
		op_before_exception, frame_op, frame_function, frame_info, frame_previous,
		frame_this, generator_frame, generator_stand_in, generator_awaited, call_top,
		function_type, function_name, function_class, function_file, function_line,
		function_ops, function_op_count, internal_function, user_function, eval_code,
		class_name, op_size, op_line, op_code, handle_exception, string_text;
};

extern const struct php_layout php_layout_table[2];

/* CRuby. */
struct ruby_layout {
	uint32_t version, context_stack, context_stack_words, context_frame, context_thread,
		thread_context, frame_size, frame_pc, frame_iseq, frame_environment, flag_c_frame,
		flag_finish, iseq_body, body_size, body_instructions, body_path, body_label,
		body_entries, body_entry_count, body_entry_index, entry_size, entry_line, type_mask,
		type_string, type_array, string_on_heap, string_length, string_pointer,
		string_embedded, embedded_size_mask, array_is_embedded, array_pointer,
		array_embedded;
};

extern const struct ruby_layout ruby_layout_table[2];

/* Perl, with interpreter threads. */
struct perl_layout {
	uint32_t version, current_statement, current_stack, stack_contexts, stack_top,
		stack_previous, context_size, context_type, context_statement, context_return,
		context_sub, context_eval_kind, context_type_mask, type_sub, type_eval, sub_is_fake,
		op_require, op_do_file, op_eval_string, statement_file, statement_line, value_body,
		value_flags, value_type_mask, type_code, code_flags, code_is_named, code_name,
		code_package, glob_name, glob_package, hash_has_name, hash_name, hash_name_count,
		key_length, key_text;
};

extern const struct perl_layout perl_layout_table[2];