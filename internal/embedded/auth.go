package embedded

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

// A connection opens with Redis's AUTH, so redis-cli works too. It is checked
// here and not by miniredis, which allocates whatever length a stranger names.
const (
	authOK      = "+OK\r\n"
	authTimeout = 5 * time.Second
)

var errStranger = errors.New("the connection did not open with the store's password")

func authCommand(password string) string {
	return fmt.Sprintf("*2\r\n$4\r\nAUTH\r\n$%d\r\n%s\r\n", len(password), password)
}

// admit is the store's side.
func admit(conn net.Conn, password string) error {
	_ = conn.SetDeadline(time.Now().Add(authTimeout))
	if err := expect(conn, authCommand(password)); err != nil {
		return err
	}
	if _, err := io.WriteString(conn, authOK); err != nil {
		return err
	}
	return conn.SetDeadline(time.Time{})
}

// connect is the client's side, for a store that is running.
func (f folder) connect(ctx context.Context) (net.Conn, error) {
	a, err := f.address()
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", a.Addr)
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if _, err = io.WriteString(conn, authCommand(a.Password)); err == nil {
		err = expect(conn, authOK)
	}
	if !keep() {
		return nil, ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func expect(r io.Reader, want string) error {
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r, got); err != nil {
		return err
	}
	if subtle.ConstantTimeCompare(got, []byte(want)) != 1 {
		return errStranger
	}
	return nil
}
