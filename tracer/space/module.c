#include "tracer/space/module.h"

#include "symbols/object.h"
#include "tracer/image/image.h"

struct range module_code(const struct module *module)
{
	size_t count;
	const struct range *code = object_code_ranges(module->image->object, &count);

	return count ? range_shift((struct range){ code[0].start, code[count - 1].end },
				   module->bias)
		     : (struct range){ 0 };
}

const uint8_t *module_file_bytes(const struct module *module, uint64_t address, size_t size)
{
	uint64_t linked_address = address - module->bias;

	return object_view(module->image->object,
			   (struct range){ linked_address, linked_address + size });
}

uint64_t module_linked_address(const struct module *module, const char *name)
{
	const struct symbol *symbol = object_symbol_named(module->image->object, name, NULL);

	return symbol && symbol->kind != SYMBOL_IFUNC ? symbol->address : 0;
}

uint64_t module_symbol_address(const struct module *module, const char *name)
{
	uint64_t linked_address = module_linked_address(module, name);

	return linked_address ? module->bias + linked_address : 0;
}
