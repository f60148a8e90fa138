<?php
// Answers each seed on its input with the line that ../interpreters.py describes.

function words(int $state): Generator
{
    for ($i = 0; $i < 100; $i++) {
        $state = $state * 75 % 65537;
        yield "w" . $state % 31;
    }
}

function descend(int $depth): void
{
    if ($depth == 0) {
        throw new DomainException("bottom");
    }
    descend($depth - 1);
}

function answer(int $seed): string
{
    preg_match_all('/\w+/', implode(" ", iterator_to_array(words($seed))), $matches);
    $counts = array_count_values($matches[0]);
    ksort($counts, SORT_STRING);
    $table = http_build_query($counts, "", ",");
    $caught = 0;
    for ($depth = 0; $depth < 5; $depth++) {
        posix_ctermid();
        try {
            (new Fiber("descend"))->start($depth);
        } catch (DomainException) {
            $caught++;
        }
    }
    pcntl_signal(SIGUSR1, fn () => print("signal "));
    posix_kill(getmypid(), SIGUSR1);
    pcntl_signal_dispatch();
    gc_collect_cycles();
    return md5($table) . " $caught " . exec("exec echo $seed");
}

echo "ready\n";
while ($line = fgets(STDIN)) {
    echo answer((int) $line), "\n";
}
