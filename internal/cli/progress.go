package cli

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	quietStart = 400 * time.Millisecond // work shorter than this shows nothing
	redraw     = 150 * time.Millisecond
)

// Progress shows the state of long work on one line of a terminal. Elsewhere
// it writes nothing. Its methods are cheap and may be called concurrently.
type Progress struct {
	mu    sync.Mutex
	state progressState

	stop    chan struct{}
	stopped chan struct{}
	once    sync.Once
}

type progressState struct {
	stage, note string
	done, total int
}

// NewProgress draws on w, if that is a terminal, until Stop.
func NewProgress(w io.Writer) *Progress {
	file, ok := w.(*os.File)
	return newProgress(w, ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb")
}

func newProgress(w io.Writer, visible bool) *Progress {
	p := &Progress{stop: make(chan struct{}), stopped: make(chan struct{})}
	if visible {
		go p.draw(w)
	} else {
		close(p.stopped)
	}
	return p
}

// Report says that done of total steps of a stage are over; total is 0 if it is
// unknown. With a total, the time left is shown.
func (p *Progress) Report(stage string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if stage != p.state.stage {
		p.state.note = ""
	}
	p.state.stage, p.state.done, p.state.total = stage, done, total
}

// Note sets a few words, such as a residual, shown beside the current stage.
func (p *Progress) Note(note string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state.note = note
}

// Stop clears the line. Call it before printing; further calls do nothing.
func (p *Progress) Stop() {
	p.once.Do(func() { close(p.stop) })
	<-p.stopped
}

func (p *Progress) draw(w io.Writer) {
	defer close(p.stopped)
	var bar *progressbar.ProgressBar
	var shown progressState
	for wait := quietStart; ; wait = redraw {
		select {
		case <-p.stop:
			if bar != nil {
				bar.Clear()
			}
			return
		case <-time.After(wait):
		}
		p.mu.Lock()
		now := p.state
		p.mu.Unlock()
		if now.stage == "" {
			continue
		}
		if bar == nil || now.stage != shown.stage || now.total != shown.total || now.done < shown.done {
			if bar != nil {
				bar.Clear()
			}
			bar = newBar(w, now.total)
		}
		bar.Describe(now.stage + " " + now.note)
		if now.total > 0 {
			bar.Set(min(now.done, now.total-1)) // a full bar would stop drawing
		}
		shown = now
	}
}

func newBar(w io.Writer, total int) *progressbar.ProgressBar {
	if total <= 0 {
		total = -1 // a spinner
	}
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetWidth(20),
		progressbar.OptionSetSpinnerChangeInterval(0))
}
