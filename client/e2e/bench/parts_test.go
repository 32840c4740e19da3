package bench

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// BenchmarkParts shows the benchmarks that live beside the code they measure.
func BenchmarkParts(b *testing.B) {
	r := newReport(b)
	const skipped = "its benchmark was skipped; see the prerequisites"

	if got := goBenchmark(b, "agent/checkpoint", "BenchmarkTask/^unchanged", "10x"); len(got.lines) == 0 {
		r.skip("A checkpoint", skipped)
	} else {
		r.atMost("The two scans of a task, in an unchanged workspace of 10,000 files", "%.0f ms", got.value("unchanged_10000_files", "ns/op")/1e6, 400)
	}
	sandboxFigures(b, r, skipped)
	if got := goBenchmark(b, "system/sandbox/podman", "BenchmarkSystemCommand", "20x"); len(got.lines) == 0 {
		r.skip("Podman", skipped)
	} else {
		r.ratio("A warm Podman command, against `podman exec`", "%.0f ms", got.value("runner", "ns/op")/1e6, got.value("podman-exec", "ns/op")/1e6, 1.2)
	}
	got := goBenchmark(b, "agent/tool/browser", "BenchmarkSnapshot", "1x")
	for _, page := range []string{"go-spec", "rust-string", "rust-vec"} {
		if figure := "The browser's snapshot of the page " + page + ", as a share of its HTML"; got.lines[page] == nil {
			r.skip(figure, skipped)
		} else {
			r.atMost(figure, "%.1f%%", 100*got.value(page, "snapshot/html"), 10)
		}
	}
}

func sandboxFigures(b *testing.B, r *report, skipped string) {
	commands := goBenchmark(b, "app/toolset", "BenchmarkCommand", "200x")
	for _, c := range [][2]string{
		{"small", "What bubblewrap adds to a command, in a small repository"}, {"large", "The same, in one of 11,000 files"},
		{"landlock", "What Landlock adds, in the small one"},
	} {
		if commands.lines[c[0]] == nil {
			r.skip(c[1], skipped)
		} else {
			r.atMost(c[1], "%.1f ms", commands.value(c[0], "sandboxed")-commands.value(c[0], "bare"), 3)
		}
	}
	downloads := goBenchmark(b, "app/toolset", "BenchmarkDownload", "5x")
	for _, c := range [][2]string{
		{"gigabit", "The rate that a download keeps in the sandbox, at 1 Gbit/s"}, {"unlimited", "The same, as fast as loopback goes"},
	} {
		if downloads.lines[c[0]] == nil {
			r.skip(c[1], skipped)
			continue
		}
		inside, bare := downloads.value(c[0], "sandboxed"), downloads.value(c[0], "bare")
		r.judge(c[1], fmt.Sprintf("%.0f MB/s / %.0f MB/s = %.2f", inside, bare, inside/bare), "≥ 0.9", inside/bare >= 0.9)
	}
}

// results holds the fields of each sub-benchmark's line of output.
type results struct {
	b     *testing.B
	lines map[string][]string
}

func goBenchmark(b *testing.B, folder, pattern, count string) results {
	cmd := exec.Command("go", "test", "-tags=system", "-run=^$", "-bench="+pattern, "-benchtime="+count, root+"/client/internal/"+folder)
	// These benchmarks fail under CI=true where a program is missing, and skip otherwise.
	cmd.Env = append(os.Environ(), "CI=")
	_, result := timed(b, cmd)
	got := results{b, map[string][]string{}}
	for line := range strings.Lines(result.Stdout) {
		if fields := strings.Fields(line); slices.Contains(fields, "ns/op") {
			_, name, _ := strings.Cut(fields[0], "/")
			// Go ends a name with the number of processors, unless that is one.
			got.lines[strings.TrimSuffix(strings.TrimRight(name, "0123456789"), "-")] = fields
		}
	}
	return got
}

func (r results) value(name, unit string) float64 {
	at := slices.Index(r.lines[name], unit)
	if at < 1 {
		r.b.Fatalf("%s reported no %s", name, unit)
	}
	return number(r.b, r.lines[name][at-1])
}
