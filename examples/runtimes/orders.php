<?php
// Prices a few orders, one of which is refused.
function price(string $item): int
{
    return ['tea' => 3, 'cake' => 5][$item] ?? throw new DomainException("no $item");
}

function total(array $items): int
{
    return array_sum(array_map('price', $items));
}

foreach ([['tea', 'cake'], ['tea', 'soup']] as $order) {
    try {
        echo 'total ', total($order), "\n";
    } catch (DomainException $refusal) {
        echo $refusal->getMessage(), "\n";
    }
}
