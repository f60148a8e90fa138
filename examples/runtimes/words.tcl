# Counts the vowels of a few words.
proc vowels {word} {
    return [regexp -all {[aeiou]} $word]
}

proc report {words} {
    foreach word $words {
        puts "$word [vowels $word]"
    }
}

tcl::dtrace begin
report {trace probe}
