# Installs a formula as Homebrew would on x64 Linux, into the folder in ARGV[1], and runs the formula's test.
# It has only the parts of Homebrew's language that the formula uses.
require "digest"
require "fileutils"
require "open-uri"
require "pathname"
require "tmpdir"

class Pathname
  def install(*sources)
    mkpath
    sources.flat_map { |one| one.is_a?(Hash) ? one.to_a : [[one, File.basename(one)]] }
           .each { |from, name| FileUtils.mv(from, self/name) }
  end

  def install_symlink(target)
    mkpath
    File.symlink(target.relative_path_from(self), self/target.basename)
  end
end

class Formula
  FACTS = {}
  %i[desc homepage version license url sha256].each { |name| define_singleton_method(name) { |it| FACTS[name] = it } }
  %i[on_linux on_intel].each { |name| define_singleton_method(name) { |&block| block.call } }
  %i[on_macos on_arm].each { |name| define_singleton_method(name) {} }
  def self.test(&block) = define_method(:test, &block)

  { bin: "bin", libexec: "libexec", bash_completion: "bash", zsh_completion: "zsh", fish_completion: "fish" }
    .each { |name, folder| define_method(name) { Pathname(ARGV[1])/folder } }
  def version = FACTS[:version]
  def shell_output(command) = `#{command}`.tap { raise "#{command} failed" unless $?.success? }
  def assert_equal(wanted, found) = wanted == found || raise("#{found} is not #{wanted}")
  def assert_match(wanted, found) = found.include?(wanted) || raise("#{found} lacks #{wanted}")
end

load ARGV[0]
archive = URI.open(Formula::FACTS[:url], "rb").read
raise "The checksum differs" unless Digest::SHA256.hexdigest(archive) == Formula::FACTS[:sha256]

Dir.mktmpdir do |folder|
  IO.popen(["tar", "-xzf", "-", "-C", folder, "--strip-components=1"], "wb") { |tar| tar.write(archive) }
  Dir.chdir(folder) { DiscordNova.new.install }
end
DiscordNova.new.test
puts "The formula's test passed"
