# Each mark prints Ruby's own view of the stack, and makes a system call from that line.
$stdout.sync = true
WRITTEN_IN_C = %w[each sort_by new eval times fork]

def describe
  caller_locations.each do |at|
    puts "#{at.label} at #{at.path}:#{at.lineno}" unless WRITTEN_IN_C.include?(at.label)
  end
  puts "--"
  "."
end

def mark = Dir.chdir(describe)

class Shop
  def initialize = mark
  def self.größe(depth) = depth > 0 ? größe(depth - 1) : mark
  def a_method_whose_name_is_too_long_to_be_embedded_in_its_string = mark
end

def through_c
  [1].sort_by { mark }
end

through_c
Shop.new.a_method_whose_name_is_too_long_to_be_embedded_in_its_string
Shop.größe(60)
[0, 9, 40, 400].each { |lines| eval("x = rand\n" * lines + "mark\n" + "x = rand\n" * 9, nil, "far.rb") }
Fiber.new { mark }.resume
begin
  raise KeyError
rescue KeyError
  mark
end
[1, 2].each { |depth| Thread.new { Shop.größe(depth) }.join }
Process.wait(fork { mark })
