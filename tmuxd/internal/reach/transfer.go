package reach

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/call/order"
	"pty-mcp/internal/fault"
	"pty-mcp/internal/sys/delay"
	"pty-mcp/internal/transfer"
	"pty-mcp/tmuxd/internal/rpc"
	"pty-mcp/tmuxd/internal/wire"
)

const (
	// endless is the timeout of a request that lasts as long as its transfer. The daemon has the limit on a stall, and watchDaemon that on its silence.
	endless    = 365 * 24 * time.Hour
	checkEvery = 5 * time.Second
	partAgain  = 5 * time.Millisecond
)

var errDaemonSilent = transfer.Failed("the daemon could not be reached for %v, so the transfer was given up; its file is whole or absent, so look before trying again", transfer.StallLimit)

// Transfer implements transfer.Session. It is lined up with the inputs, as in Send. After a lost link it goes on where it was.
func (x *proxy) Transfer(ctx context.Context, job transfer.Job) (transfer.Result, error) {
	ctx, cancel := x.whileAttached(ctx)
	defer cancel()
	unpaused, release := brake.Watch(ctx)
	defer release()
	turn, place := x.inputs.Join(unpaused, job.Token, job.After, order.Turn)
	defer place.Leave()
	patience := cmp.Or(job.Timeout, transfer.StallLimit)
	err := job.Check()
	if err == nil {
		err = place.Wait(time.Now().Add(patience))
	}
	if err == nil {
		err = x.client.AwaitLink(turn, patience)
		err = cmp.Or(context.Cause(turn), err)
	}
	if err == nil {
		err = cmp.Or(x.client.Require(wire.FeatureTransfer), place.Begin())
	}
	if err != nil {
		return transfer.Result{}, x.orDetached(err)
	}
	job.After, job.OverSSH = place.Follows(), x.host != ""
	result, err := x.transfer(rpc.RetryWhile(unpaused, x.retries.allowed()), job)
	return result, x.orDetached(err)
}

func (r Remote) transfer(ctx context.Context, job transfer.Job) (transfer.Result, error) {
	ctx, needs, err := r.server.underRules(ctx)
	if err != nil {
		return transfer.Result{}, err
	}
	id, drain := rand.Text(), &transfer.Drain{Sink: job.Sink}
	running, stop := context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	var carryErr error
	workers.Go(func() { stop(r.watchDaemon(running)) })
	workers.Go(func() {
		if err := r.carry(running, id, job, drain); !errors.Is(err, errOver) {
			carryErr = err
			stop(err)
		}
	})
	params := wire.TransferParams{ID: id, Request: job.Request}
	done, err := rpc.Call(running, r.client, wire.Transfer, r.id, params, cmp.Or(job.Timeout, endless), append(needs, wire.FeatureTransfer)...)
	if err != nil {
		err = cmp.Or(context.Cause(running), err)
	}
	stop(nil)
	workers.Wait()
	err = cmp.Or(err, carryErr)
	for i := 0; err == nil && !job.Upload && i < len(done.Rest); i++ {
		err = drain.Take(done.Rest[i])
	}
	return done.Result, err
}

// errOver ends the carrying of content where the transfer's own answer says why.
var errOver = errors.New("the transfer is over")

// carry feeds or drains the daemon's relay, until the transfer is over or this end fails.
func (r Remote) carry(ctx context.Context, id string, job transfer.Job, drain *transfer.Drain) error {
	exchange := func(number int, part *transfer.Part) (transfer.Batch, error) {
		for pause := partAgain; ; pause = min(2*pause, time.Second) {
			batch, err := rpc.Call(ctx, r.client, wire.TransferPart, r.id, wire.PartParams{ID: id, Number: number, Part: part}, endless)
			if err == nil {
				return batch, nil
			}
			// The transfer is about to start, or its answer is on the way and will end ctx. Repeating a part does no harm.
			if delay.For(ctx, pause) != nil {
				return batch, errOver
			}
		}
	}
	return fault.Guard("carrying a file", func() (err error) {
		if job.Upload {
			return cmp.Or(transfer.Feed(job.Source, func(number int, part transfer.Part) error {
				_, err := exchange(number, &part)
				return err
			}), errOver)
		}
		for err == nil {
			var batch transfer.Batch
			if batch, err = exchange(drain.Wanted(), nil); err == nil {
				err = drain.Take(batch)
			}
		}
		return err
	})
}

// watchDaemon returns when ctx ends, or the daemon has long been silent.
func (r Remote) watchDaemon(ctx context.Context) error {
	for heard := time.Now(); delay.For(ctx, checkEvery) == nil; {
		if _, err := r.Info(ctx); err == nil {
			heard = time.Now()
		} else if time.Since(heard) > transfer.StallLimit {
			return errDaemonSilent
		}
	}
	return nil
}
