proc greet {name number} { puts "$name $number" }
greet world [expr {6 * 7}]
