package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/egress"
	"github.com/agent-code/agent-code/client/internal/system/environ"
)

const (
	// maxBody counts bytes after decompression.
	maxBody   = 5 << 20
	userAgent = "Mozilla/5.0 (compatible; agent-code)"
)

type fetcher struct {
	options Options
	// last is the latest long document, so that its pages fit together and cost one request.
	last atomic.Pointer[document]
}

type fetchArgs struct {
	URL    string `json:"url"`
	Offset int    `json:"offset"`
}

// download is an answer as it came.
type download struct {
	address     *url.URL
	contentType string
	body        []byte
	// failure is the status of an answer that is not a success.
	failure string
	// cut says why body is not all there is.
	cut string
}

func (f *fetcher) prepare(ctx context.Context, args fetchArgs) (tool.Action, error) {
	target, err := ParseTarget(f.options.Root, args.URL)
	if err != nil {
		return tool.Action{}, err
	}
	needs, admit := target.Visit(ctx, f.options.Guard, f.options.Approve)
	run := func(ctx context.Context) (tool.Result, error) {
		if err := admit(ctx); err != nil {
			return tool.Result{}, fmt.Errorf("fetch %s: %w", target.URL.Redacted(), err)
		}
		return f.run(ctx, target, args.Offset)
	}
	return tool.Action{Title: target.URL.Redacted(), Needs: needs, Run: run}, nil
}

func (f *fetcher) run(ctx context.Context, target Target, offset int) (tool.Result, error) {
	if last := f.last.Load(); offset > 0 && last != nil && last.asked == target.URL.String() {
		return last.result(offset)
	}
	got, err := f.download(ctx, target)
	if err != nil {
		return tool.Result{}, fmt.Errorf("fetch %s: %w", target.URL.Redacted(), err)
	}
	doc, err := newDocument(target.URL.String(), got)
	if err != nil {
		return tool.Result{}, err
	}
	if len(doc.text) > PageSize {
		f.last.Store(doc)
	}
	return doc.result(offset)
}

func (f *fetcher) download(ctx context.Context, target Target) (download, error) {
	if target.Need.Access == tool.Read {
		return readFile(f.options.Root, target)
	}
	header := http.Header{"Accept": {"text/markdown, text/html;q=0.9, */*;q=0.8"}}
	return f.options.get(ctx, Enclose(f.options.Guard, f.options.Allows).Guard, target.URL, header, nil)
}

// get keeps what has arrived when a limit is reached. A nil redirect follows up to ten.
func (o Options) get(ctx context.Context, guard *egress.Guard, u *url.URL, header http.Header, redirect func(*http.Request, []*http.Request) error) (download, error) {
	limited, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(limited, http.MethodGet, u.String(), nil)
	if err != nil {
		return download{}, err
	}
	request.Header = header
	header.Set("User-Agent", userAgent)
	client := http.Client{Transport: guard.Transport(), CheckRedirect: redirect}
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return download{}, fmt.Errorf("no answer came within %g s", o.Timeout.Seconds())
	} else if err != nil {
		return download{}, environ.AdviseOnAuthority(errors.Unwrap(err)) // The *url.Error only repeats the URL.
	}
	defer response.Body.Close()

	got := download{address: response.Request.URL, contentType: response.Header.Get("Content-Type")}
	if response.StatusCode/100 != 2 {
		got.failure = Brief(response.Status, 100)
	}
	if err := got.read(response.Body); limited.Err() != nil && err != nil {
		got.cut = fmt.Sprintf("it had not ended after %g s", o.Timeout.Seconds())
	} else if err != nil {
		got.cut = "the connection broke: " + err.Error()
	}
	return got, ctx.Err()
}

func (d *download) read(body io.Reader) (err error) {
	d.body, err = io.ReadAll(io.LimitReader(body, maxBody+1))
	if len(d.body) > maxBody {
		d.body, d.cut = d.body[:maxBody], fmt.Sprintf("it is larger than the limit of %d MiB", maxBody>>20)
	}
	return err
}

func readFile(root string, target Target) (download, error) {
	path := target.Need.Target
	if info, err := os.Stat(path); err != nil {
		return download{}, err
	} else if !info.Mode().IsRegular() {
		return download{}, errors.New("it is not a regular file")
	}
	rel, err := filepath.Rel(root, path)
	if err != nil {
		return download{}, err
	}
	file, err := os.OpenInRoot(root, rel)
	if err != nil {
		return download{}, err
	}
	defer file.Close()
	got := download{address: target.URL}
	// The system's table of types is trusted for HTML alone: it takes main.ts for a video.
	if kind, _, _ := mime.ParseMediaType(mime.TypeByExtension(filepath.Ext(path))); isHTML(kind) {
		got.contentType = kind
	}
	err = got.read(file)
	return got, err
}
