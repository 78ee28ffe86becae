package diff

import (
	"context"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/fmmplan/fmm/plan/trace"
)

// inBrowser opens the report's page in Chromium, and runs the function of that
// name in testdata/drive.js on it.
func inBrowser(t *testing.T, r *Report, function string) {
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	driver, err := os.ReadFile("testdata/drive.js")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	page := filepath.Join(dir, "diff.html")
	if err := os.WriteFile(page, []byte(written(t, r.WriteHTML)+"<script>"+string(driver)+"report("+function+")</script>"), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + filepath.Join(dir, "profile"), "--window-size=1200,900"}
	if os.Geteuid() == 0 { // Chromium refuses to start as root otherwise
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, append(args, "--dump-dom", page)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	verdict := regexp.MustCompile(`<body data-verdict="([^"]*)"`).FindSubmatch(dom)
	if verdict == nil {
		t.Fatalf("no verdict in %.500s", dom)
	}
	if string(verdict[1]) != "passed" {
		t.Error(html.UnescapeString(string(verdict[1])))
	}
}

func TestPageInBrowser(t *testing.T) {
	const name = `</script></title><!--<img src=x onerror="document.body.remove()">&amp;`
	a, b := planned(), measured()
	for _, side := range []*trace.Trace{a, b} {
		side.Lanes[1], side.Levels[2], side.Problem[0] = name, name, trace.Param{Name: name, Value: name}
	}
	b.Transfers[0].Link = name
	inBrowser(t, Compare(name, a, name, b), "smallPage")
}

func TestLargePageInBrowser(t *testing.T) {
	inBrowser(t, Compare("a", large(1, 100_000, 64), "b", large(2, 100_000, 8)), "largePage")
}
