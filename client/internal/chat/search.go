package chat

import (
	"cmp"
	"context"
	"database/sql"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/system/database"
	"github.com/agent-code/agent-code/client/internal/system/progress"
)

const (
	indexBatch = 500
	// maxIndexedOutput is how much of a tool's result or arguments is searchable.
	maxIndexedOutput = 8 << 10
	maxMatches       = 50
	// gap splits CJK text into characters for the tokenizer, and is dropped again from excerpts.
	gap = "\u200b"
)

// Match is a chat that a search found.
type Match struct {
	Summary
	Excerpt string `json:"excerpt"`
	// Event is the one that the excerpt is from.
	Event ID `json:"-"`
}

// Search finds the chats in which one message has all the query's words, best first. Each
// word also matches as the start of a longer one.
func (s *Store) Search(ctx context.Context, query string) ([]Match, error) {
	var terms []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(query, "\x00", " ")) {
		if strings.ContainsFunc(word, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
			terms = append(terms, `"`+strings.ReplaceAll(spaced(word), `"`, `""`)+`"*`)
		}
	}
	if len(terms) == 0 {
		return []Match{}, nil
	}
	if err := s.index(ctx); err != nil {
		return nil, err
	}
	return database.Collect(ctx, s.db, func(rows *sql.Rows, m *Match) error {
		err := scanSummary(rows, &m.Summary, &m.Excerpt, &m.Event)
		m.Excerpt = strings.Join(strings.Fields(strings.ReplaceAll(m.Excerpt, gap, "")), " ")
		return err
	}, `
		WITH best AS MATERIALIZED (
			SELECT chat, seq, min(score) AS score FROM (SELECT chat, rowid AS seq, rank AS score FROM search WHERE search MATCH ?1 LIMIT -1)
			GROUP BY chat ORDER BY score LIMIT ?2)
		SELECT `+summaryColumns+`, (SELECT snippet(search, 0, '', '', '…', 16) FROM search WHERE search MATCH ?1 AND rowid = best.seq),
			coalesce((SELECT events.id FROM events WHERE events.seq = best.seq), '')
		FROM best JOIN chats ON id = best.chat LEFT JOIN folders ON folders.chat = id
		WHERE listed ORDER BY score, updated DESC`, strings.Join(terms, " "), maxMatches)
}

// index catches up in short transactions, so that a running task is not kept from saving.
func (s *Store) index(ctx context.Context) error {
	for more := true; more; {
		if err := database.Transact(ctx, s.db, func(tx *sql.Tx) (err error) {
			more, err = indexSome(ctx, tx)
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func indexSome(ctx context.Context, tx *sql.Tx) (more bool, err error) {
	var done, last int64
	if err := tx.QueryRow(`SELECT coalesce((SELECT value FROM state WHERE key = 'indexed'), 0), coalesce(max(seq), 0) FROM events`).Scan(&done, &last); err != nil || done >= last {
		return false, err
	}
	until := min(done+indexBatch, last)
	type entry struct {
		seq        int64
		chat, text string
	}
	entries, err := database.Collect(ctx, tx, func(rows *sql.Rows, row *entry) error {
		var body []byte
		if err := rows.Scan(&row.seq, &body); err != nil {
			return err
		}
		e, err := Decode(body)
		row.chat, row.text = e.Chat, searchable(e)
		return err
	}, `SELECT seq, body FROM events WHERE seq > ? AND seq <= ? AND kind IN ('user', 'assistant', 'tool', 'title')`, done, until)
	if err != nil {
		return false, err
	}
	for _, row := range entries {
		if _, err := tx.Exec(`INSERT INTO search (rowid, text, chat) VALUES (?, ?, ?)`, row.seq, spaced(row.text), row.chat); err != nil {
			return false, err
		}
	}
	progress.Report(ctx, progress.Update{Label: "Indexing chats", Done: until, Total: last})
	return until < last, setState(tx, "indexed", strconv.FormatInt(until, 10))
}

func searchable(e Event) string {
	head := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxIndexedOutput)], "") }
	switch e.Kind {
	case Title:
		return e.Text
	case ToolResult:
		return head(e.Message.Text)
	}
	text := e.Message.Text
	for _, call := range e.Message.Calls {
		text += "\n" + head(valuesOf(gjson.Parse(call.Arguments)))
	}
	return text
}

// valuesOf drops JSON's keys and escapes: after a \n, a word would be indexed with an n in front.
func valuesOf(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.String()
	}
	var texts []string
	for _, member := range value.ForEach {
		texts = append(texts, cmp.Or(member.Str, member.Raw))
	}
	return strings.Join(texts, "\n")
}

func spaced(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r >= 0x1100 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) {
			out.WriteString(gap + string(r) + gap)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
