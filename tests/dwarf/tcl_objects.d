/*
 * A USDT argument is cast to a type that only libtcl's debug information knows.
 *
 * target: $TARGETS/tcl/bin/tclsh8.6 $ROOT/tests/dwarf/greet.tcl
 * expect: world 42
 * expect: world 42
 */
tcl$target:::cmd-entry /copyinstr(arg0) == "greet"/
{
	this->words = (Tcl_Obj **)arg2;
	printf("%s %d\n", stringof(this->words[0]->bytes), this->words[1]->internalRep.longValue);

	this->copies = (Tcl_Obj **)copyin(arg2, 2 * sizeof (Tcl_Obj *));
	this->text = (Tcl_Obj *)copyin((user_addr_t)*this->copies, sizeof (Tcl_Obj));
	this->number = (Tcl_Obj *)copyin((user_addr_t)*(this->copies + 1), sizeof (Tcl_Obj));
	printf("%s %d\n", copyinstr((user_addr_t)this->text->bytes), this->number->internalRep.longValue);
}
