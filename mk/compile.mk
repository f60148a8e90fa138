# The assembler embeds the built-in library, which the compiler's dependency files cannot know.
$(BUILD)/dlang/compile/library.o: dlang/compile/builtins.d
