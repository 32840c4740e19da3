package chat

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Import adds the chat in an export, or in a list of OpenAI messages, which then belongs
// to project. An intact export keeps its ids, so importing it twice adds nothing. One that
// was edited, or whose chat was deleted here, becomes a new chat.
func (s *Store) Import(ctx context.Context, data []byte, project string) (Summary, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil && !utf8.Valid(data) {
		err = errors.New("it is not UTF-8 text; save it as that")
	}
	if err == nil {
		err = json.Unmarshal(data, new(json.RawMessage))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d is not valid JSON: %w", bytes.Count(data[:syntax.Offset], []byte("\n"))+1, err)
		first, _, _ := bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
		if json.Valid(first) {
			err = errors.New("it has several lines of JSON, but is not a session of Claude Code or Codex")
		}
	}
	if err != nil {
		return Summary{}, err
	}

	file := gjson.ParseBytes(data)
	var events []Event
	intact := false
	switch {
	case file.IsArray():
		events, err = fromOpenAI(file, project)
	case file.Get("messages").IsArray():
		events, err = fromOpenAI(file.Get("messages"), project)
	case file.Get("events").IsArray():
		events, intact, err = fromExport(file)
	default:
		err = errors.New("it is neither an exported chat nor a list of OpenAI messages")
	}
	if err == nil && !slices.ContainsFunc(events, func(e Event) bool { return e.Message != nil }) {
		err = errors.New("it holds no message")
	}
	if err != nil {
		return Summary{}, err
	}
	title := file.Get("title").String()
	_, absent := s.Find(ctx, events[0].Chat)
	id, err := s.importEvents(ctx, events, intact, title)
	if err != nil {
		return Summary{}, err
	}
	// The file's title may have been edited. A chat that was here already keeps its own.
	summary, err := s.Find(ctx, id)
	if err != nil || absent == nil || title == "" || TitleOf(title) == summary.Title {
		return summary, err
	}
	summary.Title = TitleOf(title)
	branch, err := s.Resume(ctx, id)
	if err == nil {
		err = branch.Rename(ctx, title)
	}
	return summary, err
}

func (s *Store) importEvents(ctx context.Context, events []Event, intact bool, title string) (id string, err error) {
	err = s.write(ctx, func(tx *sql.Tx) error {
		id = events[0].Chat
		covered, err := coverage(ctx, tx, id)
		if err != nil {
			return err
		}
		if !intact || len(covered) > 0 {
			id = NewID()
			return s.copyInto(tx, id, events, title, "")
		}
		for _, e := range events {
			if err := s.insert(tx, e); err != nil {
				return err
			}
		}
		return summarise(tx, id)
	})
	return id, err
}

func fromExport(file gjson.Result) (events []Event, intact bool, err error) {
	chat := file.Get("id").String()
	intact = len(chat) == len(NewID())
	for i, item := range file.Get("events").Array() {
		claimed := ID(item.Get("id").String())
		e, err := readExported(item.Raw, claimed)
		if err != nil {
			return nil, false, fmt.Errorf("item %d of its events cannot be read: %w", i+1, err)
		}
		// A file is history. It does not get to delete anything or to set an account's values.
		if e.Kind == Deletion || e.Kind == Value {
			continue
		}
		intact = intact && e.ID == claimed && e.Chat == chat
		// Its children know it by that id.
		e.ID = claimed
		events = append(events, e)
	}
	slices.SortStableFunc(events, order)
	return events, !closeGaps(events) && intact, nil
}

// readExported tells an event of a newer version, which matches its id, from one that an edit broke.
func readExported(item string, claimed ID) (Event, error) {
	var body bytes.Buffer
	stored, err := sjson.Delete(item, "id")
	if err == nil {
		err = json.Compact(&body, []byte(stored))
	}
	if err != nil || body.Len() > MaxEventSize {
		return Event{}, cmp.Or(err, errors.New("it is larger than 64 MiB"))
	}
	e, err := Decode(body.Bytes())
	if err != nil || e.Kind == "" && e.Version == formatVersion && e.ID != claimed {
		return Event{}, cmp.Or(json.Unmarshal(body.Bytes(), new(Event)), err, errors.New("its kind and its message do not agree"))
	}
	return e, nil
}

// closeGaps hangs an event whose parent was cut out of the file onto the event before it.
// Else the branch would lose all that came before the cut.
func closeGaps(events []Event) (found bool) {
	present := map[ID]bool{"": true}
	for i, e := range events {
		if !present[e.Parent] {
			events[i].Parent, found = tip(events[:i]), true
		}
		present[e.ID] = true
	}
	return found
}
