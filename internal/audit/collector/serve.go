// Package collector receives audit records, keeps them in a hash-chained log, and reads such logs.
package collector

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	headerTimeout = 10 * time.Second
	readTimeout   = 30 * time.Second
	stopTimeout   = 3 * time.Second
	// maxUploads bounds the bodies held in memory.
	maxUploads = 16
)

// Config says where a collector listens and writes. With TLSCert and TLSKey, which are paths, it speaks HTTPS.
type Config struct {
	Listener                    net.Listener
	Log, Token, TLSCert, TLSKey string
}

// Serve collects records until ctx ends, and then returns nil. It always closes the listener.
// It refuses a log that does not verify, apart from a half-written last line, which it removes.
func Serve(ctx context.Context, config Config) error {
	listener := config.Listener
	defer listener.Close()
	if config.Token == "" {
		return errors.New("the collector needs a token")
	}
	if (config.TLSCert == "") != (config.TLSKey == "") {
		return errors.New("TLS needs both a certificate and a key")
	}
	if config.TLSCert != "" {
		pair, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
		if err != nil {
			return fmt.Errorf("loading the TLS certificate and key: %w", err)
		}
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}})
	}
	log, err := openStore(config.Log)
	if err != nil {
		return err
	}
	defer log.close()
	server := &http.Server{
		Handler:           newHandler(log, config.Token),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      2 * readTimeout,
		MaxHeaderBytes:    16 << 10,
	}
	defer server.Close()
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	// A request that outlasts the grace is not acknowledged, so it will be sent again.
	_ = server.Shutdown(grace)
	if err := <-ended; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

type handler struct {
	log     *store
	token   [sha256.Size]byte // hashed, so that comparing does not give away its length
	uploads chan struct{}
}

func newHandler(log *store, token string) *handler {
	return &handler{log: log, token: sha256.Sum256([]byte(token)), uploads: make(chan struct{}, maxUploads)}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given := sha256.Sum256([]byte(token))
	switch {
	case r.URL.Path != "/audit":
		http.NotFound(w, r)
	case subtle.ConstantTimeCompare(given[:], h.token[:]) != 1 || !strings.EqualFold(scheme, "Bearer"):
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "wrong or missing token", http.StatusUnauthorized)
	case r.Method == http.MethodGet:
		w.WriteHeader(http.StatusOK)
	case r.Method == http.MethodPost:
		h.receive(w, r)
	default:
		w.Header().Set("Allow", "GET, POST")
		http.Error(w, "use GET or POST", http.StatusMethodNotAllowed)
	}
}

func (h *handler) receive(w http.ResponseWriter, r *http.Request) {
	select {
	case h.uploads <- struct{}{}:
		defer func() { <-h.uploads }()
	case <-time.After(headerTimeout):
		http.Error(w, "too many records at once", http.StatusServiceUnavailable)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		http.Error(w, "a record may be at most 8 MiB", http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		// Not 400, which tells a sender that trying again is useless.
		http.Error(w, "the record did not arrive whole", http.StatusServiceUnavailable)
		return
	}
	if parsed, err := parseRecord(body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else if err := h.log.add(parsed); err != nil {
		http.Error(w, "the record was not stored: "+err.Error(), http.StatusInternalServerError)
	}
}
