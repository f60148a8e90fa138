# Answers each seed on its input with the line that ../interpreters.py describes.
require "digest/md5"

def words(state)
  source = Fiber.new { loop { Fiber.yield "w#{(state = state * 75 % 65537) % 31}" } }
  Array.new(100) { source.resume }
end

def descend(depth)
  raise ArgumentError, "bottom" if depth.zero?

  descend(depth - 1)
end

def answer(seed)
  counts = Thread.new { words(seed).join(" ").scan(/\w+/).tally }.value
  table = counts.sort.map { |word, count| "#{word}=#{count}" }.join(",")
  caught = 5.times.count do |depth|
    Process.ppid
    descend(depth)
  rescue ArgumentError
    true
  end
  signals = Queue.new
  trap("USR1") { signals << "signal" }
  Process.kill("USR1", Process.pid)
  GC.start(full_mark: false)
  "#{signals.pop} #{Digest::MD5.hexdigest(table)} #{caught} #{`echo #{seed}`.strip}"
end

$stdout.sync = true
puts "ready"
$stdin.each_line { |line| puts answer(line.to_i) }
