# Each mark() prints Perl's own view of the stack, and makes a system call from that line.
use List::Util "first";
$| = 1;

sub describe {
    my @place = (caller 0)[1, 2];
    for (my $depth = 1; my @call = caller $depth; $depth++) {
        next if $call[3] eq "(eval)" && !defined $call[6];
        print "$call[3] at $place[0]:$place[1]\n";
        @place = @call[1, 2];
    }
    print "(main) at $place[0]:$place[1]\n--\n";
    ".";
}

sub mark { chdir describe() }

package Shop {
    sub TIESCALAR { bless [] }
    sub FETCH { main::mark() }
    sub size { my $depth = shift; $depth ? size($depth - 1) : main::mark() }
}

sub weigh { mark() }
sub through_c { first \&weigh, 1 }

through_c();
tie my $price, "Shop";
my $paid = $price;
Shop::size(60);
sub { mark() }->();
eval "\n\nmark()";
eval {
    for (1) { mark() }
};
my @sorted = sort { mark() } 1, 2;
if (eval { require threads }) {
    threads->create(sub { Shop::size($_[0]) }, $_)->join for 1, 2;
}
fork ? wait : mark();
