// Package page renders an account's status as one self-contained HTML page.
package page

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"sync"
	"time"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/safetext"
	"github.com/camel-coord/camel-coord/internal/table"
)

const (
	maxEvents   = 10_000
	readTimeout = 5 * time.Second
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
)

// Parsed on first use: every command shares this binary, and most show no page.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style) },
		"text":  safetext.Line,
		"ms":    func(ms int64) string { return table.Duration(time.Duration(ms) * time.Millisecond) },
		"count": table.Count[int],
	}).Parse(layout))
})

// Source is the part of [coordinator.Coordinator] that the page reads.
type Source interface {
	Quotas(context.Context) (coordinator.Quotas, error)
	Events(context.Context, coordinator.EventQuery) ([]coordinator.Event, error)
}

// Handler serves the page. It reloads itself, unless the query has "paused".
func Handler(source Source) http.Handler {
	styleHash := sha256.Sum256([]byte(style))
	policy := "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) +
		"'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusOK
		v, err := read(r.Context(), source)
		if err != nil {
			status, v.Failure = http.StatusServiceUnavailable, err.Error()
		}
		v.Paused = r.URL.Query().Has("paused")
		var html bytes.Buffer
		if err := pageTemplate().Execute(&html, v); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(status)
		_, _ = html.WriteTo(w)
	})
}

func read(ctx context.Context, source Source) (view, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	quotas, err := source.Quotas(ctx)
	if err != nil {
		return view{}, err
	}
	events, err := source.Events(ctx, coordinator.EventQuery{Max: maxEvents})
	if err != nil {
		return view{}, err
	}
	return newView(quotas, events), nil
}
