package saved

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/scenario/topology"
)

// Version is the version of the format that this release writes. docs/reports.md
// describes it, and every later release must go on reading it.
const Version = 2

// signature is a file's first line, and the only part of it that is not compressed.
const signature = "faultshop history %d\n"

// Limits on a file, above what the longest run can write.
const (
	maxHeader   = 256 << 20
	maxRequests = 2 * scenario.MaxRequests
)

// A header is all of a history but its long lists.
type header struct {
	Scenario            string            `json:"scenario"`
	Variant             string            `json:"variant"`
	Runtime             string            `json:"runtime"`
	Nodes               topology.Topology `json:"nodes"`
	Wall                time.Duration     `json:"wall"`
	Events              []history.Event   `json:"events"`
	Actions             []history.Action  `json:"actions"`
	InconclusiveReasons []string          `json:"doubts"`
	Stalls              []history.Stall   `json:"stalls,omitempty"`

	Programs []history.Program `json:"programs,omitempty"`
	// OwnProduct is how version 1 says that product was a program.
	OwnProduct bool `json:"own_product,omitempty"`

	Untraced bool `json:"untraced,omitempty"`

	Marks []history.Mark `json:"marks"`
	Paths []history.Path `json:"paths"`

	rowCounts
}

// rowCounts are the lengths of the long lists.
type rowCounts struct {
	Requests   int `json:"requests"`
	Visits     int `json:"visits"`
	Calls      int `json:"calls"`
	Refusals   int `json:"refusals"`
	LocalShare int `json:"local_share"`
}

// Encode writes a history.
func Encode(w io.Writer, h *history.History) error {
	if _, err := fmt.Fprintf(w, signature, Version); err != nil {
		return err
	}
	compressor, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(compressor)
	err = json.NewEncoder(out).Encode(header{
		Scenario: string(h.Scenario.YAML()), Variant: h.Scenario.Variant, Runtime: h.Runtime, Nodes: h.Nodes, Wall: h.Wall,
		Events: h.Events, Actions: h.Actions, InconclusiveReasons: h.InconclusiveReasons, Stalls: h.Stalls, Programs: h.Programs,
		Untraced: h.Untraced, Marks: h.Marks.List, Paths: h.Paths,
		rowCounts: rowCounts{len(h.Requests), h.Visits.Len(), len(h.Calls), len(h.Refusals), len(h.LocalShare)},
	})
	writeRows(out, h)
	return cmp.Or(err, out.Flush(), compressor.Close())
}

// decode reads a history, and refuses one that is damaged or from a newer release.
func decode(r io.Reader) (*history.History, error) {
	file := bufio.NewReader(r)
	line, _ := file.ReadSlice('\n')
	var version int
	if _, err := fmt.Sscanf(string(line), signature, &version); err != nil || version < 1 {
		return nil, errors.New("this is not a history that faultshop saved")
	}
	if version > Version {
		return nil, fmt.Errorf("this history has version %d, and this release reads up to version %d; use a newer faultshop", version, Version)
	}
	h, err := decodeFrame(file, version)
	if err != nil {
		return nil, fmt.Errorf("this history is damaged: %w", err)
	}
	return h, nil
}

func decodeFrame(r io.Reader, version int) (*history.History, error) {
	decompressor, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decompressor.Close()
	var head header
	first := json.NewDecoder(io.LimitReader(decompressor, maxHeader))
	if err := first.Decode(&head); err != nil {
		return nil, err
	}
	h, err := head.history()
	if err != nil {
		return nil, err
	}
	in := bufio.NewReader(io.MultiReader(first.Buffered(), decompressor))
	_, err = in.Discard(1) // the header's newline
	rows := readRows
	if version == 1 {
		rows = readVersion1
	}
	if err := cmp.Or(err, rows(in, h, head.rowCounts)); err != nil {
		return nil, err
	}
	// Reading on to the end is what makes zstd compare its checksum.
	if _, err := in.ReadByte(); !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, errors.New("it goes on past its last row"))
	}
	return h, validate(h)
}

// history returns the history without its long lists.
func (head header) history() (*history.History, error) {
	s, err := scenario.Parse("its scenario", []byte(head.Scenario))
	if err != nil {
		return nil, err
	}
	rows := []int{head.Requests, head.Visits, head.Calls, head.Refusals, head.LocalShare}
	if slices.Min(rows) < 0 || head.Requests > maxRequests || slices.Max(rows) > 10*maxRequests {
		return nil, errors.New("it claims more rows than a run can have")
	}
	s.Variant = head.Variant
	if head.OwnProduct {
		head.Programs = []history.Program{{Service: protocol.Product, Tags: true}}
	}
	for _, p := range head.Programs {
		if len(head.Nodes.Named(p.Service)) == 0 {
			return nil, fmt.Errorf("it has a program for %.60q, and no such service", p.Service)
		}
	}
	return &history.History{
		Scenario: s, Runtime: head.Runtime, Programs: head.Programs, Nodes: head.Nodes, Wall: head.Wall,
		Events: head.Events, Actions: head.Actions, InconclusiveReasons: head.InconclusiveReasons, Stalls: head.Stalls,
		Untraced: head.Untraced, Marks: history.Marks{List: head.Marks}, Paths: head.Paths,
	}, nil
}
