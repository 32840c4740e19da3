package foreign

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agent-code/agent-code/client/internal/chat"
)

// compressed ends the name of a file that Codex has put away.
const compressed = ".zst"

type file struct {
	path string
	open func() (io.ReadCloser, error)
}

func fileAt(path string) file {
	return file{path, func() (io.ReadCloser, error) {
		// Opening a pipe would wait for ever.
		info, err := os.Stat(path)
		if err == nil && !info.Mode().IsRegular() {
			return nil, errors.New("it is not a regular file")
		}
		return os.Open(path)
	}}
}

// eachLine calls do with each line's object until that returns false. If it passed over damaged
// lines, the warning names them.
func (f file) eachLine(ctx context.Context, do func(line gjson.Result) bool) (warning string, err error) {
	opened, err := f.open()
	if err != nil {
		return "", err
	}
	defer opened.Close()
	var content io.Reader = opened
	if strings.HasSuffix(f.path, compressed) {
		unpacked, err := zstd.NewReader(opened, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return "", err
		}
		defer unpacked.Close()
		content = unpacked
	}
	in := bufio.NewReader(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))

	var buffer []byte
	var damaged, firstDamaged int
	for number, more := 1, true; more && ctx.Err() == nil; number++ {
		buffer, err = readLine(in, buffer[:0])
		if err != nil && !errors.Is(err, io.EOF) {
			return "", fmt.Errorf("line %d cannot be read: %w", number, err)
		}
		more = err == nil
		line := bytes.TrimSpace(buffer)
		switch {
		case len(line) == 0:
		case line[0] == '{' && utf8.Valid(line) && json.Valid(line):
			more = do(gjson.ParseBytes(line)) && more
		case damaged == 0:
			damaged, firstDamaged = 1, number
		default:
			damaged++
		}
	}
	return describeDamage(firstDamaged, damaged), ctx.Err()
}

// readLine appends the next line to buffer. A bufio.Scanner would search a long line anew after each read.
func readLine(in *bufio.Reader, buffer []byte) ([]byte, error) {
	for len(buffer) <= chat.MaxEventSize {
		part, err := in.ReadSlice('\n')
		buffer = append(buffer, part...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return buffer, err
		}
	}
	return nil, errors.New("it is longer than 64 MiB")
}

func describeDamage(first, count int) string {
	switch count {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("line %d is damaged or half written, and was left out", first)
	}
	return fmt.Sprintf("line %d and %d more are damaged or half written, and were left out", first, count-1)
}

// parseTime reads ISO 8601, and seconds or milliseconds since 1970. A time without a zone is in UTC, on every machine.
func parseTime(value gjson.Result) (_ time.Time, ok bool) {
	plausible := func(t time.Time) bool { return t.Year() >= 1970 && t.Year() < 9999 }
	if number, err := strconv.ParseFloat(value.String(), 64); err == nil {
		// As seconds, this is in the year 5138.
		if number < 1e11 {
			number *= 1000
		}
		t := time.UnixMilli(int64(number))
		return t, number >= 0 && number < 1e15 && plausible(t)
	}
	text := strings.Replace(value.Str, " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, plausible(t)
		}
	}
	return time.Time{}, false
}

// madeUpID stands for the id of a session that names none. It stays the same as the file grows.
func (f file) madeUpID(firstLine gjson.Result) string {
	name := strings.TrimSuffix(filepath.Base(f.path), compressed)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(name+"\n"+compactJSON(firstLine))))
}
