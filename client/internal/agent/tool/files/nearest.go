package files

import (
	"fmt"
	"strings"

	"github.com/agent-code/agent-code/shared/scan"
)

// nearest tells the model where wanted, which text does not hold, most likely went wrong.
func nearest(text, wanted string) string {
	for _, marker := range scan.Markers(wanted) {
		if !strings.Contains(text, marker) {
			return marker + " " + markerAdvice + "."
		}
	}
	lines := strings.Split(text, "\n")
	want := strings.Split(strings.Trim(wanted, "\n"), "\n")
	at, wrong := bestAlignment(lines, want)
	if at < 0 {
		at, wrong = mostAlike(lines, want[0]), 0
	}
	if at < 0 {
		return "No line is like it; read the file again."
	}
	hint := fmt.Sprintf("The nearest is line %d, which has\n%s\nwhere you sent\n%s",
		at+1, printable([]byte(scan.Mask(lines[at])), maxLineLength), printable([]byte(want[wrong]), maxLineLength))
	switch {
	case strings.ContainsRune(want[wrong], '\uFFFD'):
		hint += "\n\uFFFD stands for bytes that are not UTF-8; match only the text beside them."
	case lines[at] != want[wrong] && strings.TrimSpace(lines[at]) == strings.TrimSpace(want[wrong]):
		hint += "\nThey differ only in spaces or tabs."
	}
	return hint
}

// bestAlignment lays want over lines where most of them agree, indentation aside. It returns
// the first line that differs there as an index into each, or -1.
func bestAlignment(lines, want []string) (at, wrong int) {
	index := map[string]int{}
	for i, line := range want {
		index[strings.TrimSpace(line)] = i
	}
	votes := make([]int, len(lines))
	best := 0
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if j, ok := index[line]; ok && j <= i {
			if votes[i-j] += len(line); votes[i-j] > votes[best] {
				best = i - j
			}
		}
	}
	for i := 0; votes[best] > 0 && i < len(want) && best+i < len(lines); i++ {
		if lines[best+i] != want[i] {
			return best + i, i
		}
	}
	return -1, 0
}

// mostAlike returns the line that shares the longest start and end with want, or -1.
func mostAlike(lines []string, want string) int {
	want = strings.TrimSpace(want)
	best, most := -1, len(want)/3
	for i, line := range lines {
		line = strings.TrimSpace(line)
		head, tail, shorter := 0, 0, min(len(line), len(want))
		for head < shorter && line[head] == want[head] {
			head++
		}
		for head+tail < shorter && line[len(line)-1-tail] == want[len(want)-1-tail] {
			tail++
		}
		if head+tail > most {
			best, most = i, head+tail
		}
	}
	return best
}
