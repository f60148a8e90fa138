# Answers each seed on its input with the line that ../interpreters.py describes.
use strict;
use warnings;
use Digest::MD5 'md5_hex';

sub words {
    my ($state) = @_;
    return map { $state = $state * 75 % 65537; 'w' . $state % 31 } 1 .. 100;
}

sub descend {
    my ($depth) = @_;
    die "bottom\n" if $depth == 0;
    descend($depth - 1);
}

sub answer {
    my ($seed) = @_;
    my %counts;
    $counts{$_}++ for join(' ', words($seed)) =~ /\w+/g;
    my $table = join ',', map { "$_=$counts{$_}" } sort keys %counts;
    my $caught = grep { my $parent = getppid; !eval { descend($_); 1 } } 0 .. 4;
    local $SIG{USR1} = sub { print 'signal ' };
    kill USR1 => $$;
    chomp(my $child = `echo $seed`);
    return md5_hex($table) . " $caught $child";
}

$| = 1;
print "ready\n";
while (my $line = <STDIN>) {
    print answer(0 + $line), "\n";
}
