# Ruby's method probes fire only while a TracePoint for calls is enabled.
TracePoint.new(:call, :return) {}.enable

class Towers
  def move(discs, from, to, spare)
    return [] if discs.zero?

    move(discs - 1, from, spare, to) + [[from, to]] + move(discs - 1, spare, to, from)
  end
end

puts "#{Towers.new.move(4, :a, :c, :b).size} moves"
