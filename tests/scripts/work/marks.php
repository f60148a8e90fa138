<?php
// Each mark() prints PHP's own view of the stack, and makes a system call from that line.
namespace Market;

function describe() {
    $calls = debug_backtrace();
    foreach ($calls as $i => $call) {
        $caller = $calls[$i + 1] ?? ["function" => "eval"];
        $name = $caller["function"] == "eval" ? "{main}" : $caller["function"];
        if (isset($call["file"]))
            echo isset($caller["class"]) ? "$caller[class]::" : "", "$name at $call[file]:$call[line]\n";
    }
    echo "--\n";
    return ".";
}

function mark() { chdir(describe()); }

class Shop {
    function __construct() { mark(); }
    function __destruct() { mark(); }
    static function größe($depth) { $depth ? self::größe($depth - 1) : mark(); }
}

function produce() { yield mark(); }
function relay() { yield from produce(); }
function delegate() { yield from relay(); }
function weigh($item) { mark(); }
function through_c() { array_map("Market\\weigh", [1]); }

through_c();
new Shop;
Shop::größe(60);
foreach (delegate() as $item);
eval("\n\n\\Market\\mark();");
(new \Fiber("Market\\mark"))->start();
try {
    throw new \Exception;
} catch (\Exception) {
    mark();
}
