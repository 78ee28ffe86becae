package schedule

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/plan"
)

// Policy is a way to decide where and when tasks run.
type Policy uint8

// The policies.
const (
	Planned Policy = iota // replay of a static plan
	Dynamic               // priorities and earliest predicted finish, as StarPU's dmdas
	Steal                 // work stealing
	Fixed                 // translations on the GPUs and the rest on the CPUs
	NumPolicies
)

var policyNames = [NumPolicies]string{"static", "dynamic", "steal", "fixed"}

func (p Policy) String() string { return policyNames[p] }

// ParsePolicy is the inverse of [Policy.String].
func ParsePolicy(name string) (Policy, error) {
	if i := slices.Index(policyNames[:], name); i >= 0 {
		return Policy(i), nil
	}
	return 0, fmt.Errorf("unknown schedule %q: choose from %s", name, strings.Join(policyNames[:], ", "))
}

// Options says what to simulate.
type Options struct {
	Policy Policy
	Pass   *plan.Pass // for Planned: a schedule of the problem's tasks, in any order of its own
	Strict bool       // for Planned: idle workers take no task out of turn, as in the plan's prediction

	// Noise is the standard deviation of each task's time over its prediction,
	// from 0 to 1. The factors are log-normal with mean 1, and depend only on
	// the seed and the task, so that all policies meet the same ones.
	Noise float64
	Seed  uint64

	// Slowdown multiplies the times on the first lanes, unknown to the policy.
	Slowdown []float64
}

// Check reports a noise or a slowdown that is out of range.
func (opt Options) Check() error {
	if !(opt.Noise >= 0 && opt.Noise <= 1) {
		return fmt.Errorf("the noise is %g and must be between 0 and 1; 0.1 means 10%%", opt.Noise)
	}
	if slices.ContainsFunc(opt.Slowdown, func(f float64) bool { return !(f > 0 && f <= 100) }) {
		return errors.New("a lane's slowdown must be above 0 and at most 100")
	}
	return nil
}

// Run is the outcome of a simulation, indexed as the problem's tasks are.
type Run struct {
	Slots     []plan.Slot // with the lanes that really ran the tasks
	Transfers []Transfer  // by rising start
	Bytes     []int64     // of fields in each memory space at the end
	Makespan  int64
}

// Simulate plays one product of p on m. A run-time policy is played under each
// of its few tunings, and the best run is returned.
func Simulate(p *Problem, m *costmodel.Machine, opt Options) (*Run, error) {
	md, err := newModel(p, m)
	if err != nil {
		return nil, err
	}
	if err := opt.Check(); err != nil {
		return nil, err
	}
	stretch := md.disturbance(opt)
	var best *simulation
	switch opt.Policy {
	case Planned:
		l, err := md.layoutOf(opt.Pass)
		if err != nil {
			return nil, fmt.Errorf("schedule: %w", err)
		}
		if best = md.replay(l, !opt.Strict, stretch); len(best.started) < len(p.Tasks) {
			return nil, errors.New("schedule: the plan deadlocks, since its order is not topological")
		}
	case Dynamic, Steal, Fixed:
		urgency := md.upward(md.fastest)
		for _, tn := range md.tunings(opt.Policy) {
			if s := md.deal(tn, urgency, stretch); best == nil || s.now < best.now {
				best = s
			}
		}
	default:
		return nil, fmt.Errorf("schedule: unknown policy %d", uint8(opt.Policy))
	}
	return &Run{best.slots, best.sortedTransfers(), best.used, best.now}, nil
}

// disturbance applies the options' noise and slowdown.
func (md *model) disturbance(opt Options) stretch {
	sigma := math.Sqrt(math.Log1p(opt.Noise * opt.Noise))
	var source rand.PCG
	random := rand.New(&source)
	return func(t, lane int32, predicted int64) int64 {
		task := &md.Tasks[t]
		const odd = 0x9e3779b97f4a7c15 // spreads nearby seeds over the generator's states
		id := uint64(task.Op)<<56 ^ uint64(task.Level)<<48 ^ uint64(task.Rings.Lo)<<31 ^ uint64(task.Items.Lo)
		source.Seed(opt.Seed*odd, id*odd)
		factor := math.Exp(sigma * (random.NormFloat64() - sigma/2))
		if int(lane) < len(opt.Slowdown) {
			factor *= opt.Slowdown[lane]
		}
		return max(1, int64(float64(predicted)*factor))
	}
}

// layoutOf matches a pass with the problem's tasks.
func (md *model) layoutOf(pass *plan.Pass) (layout, error) {
	if pass == nil || len(pass.Tasks) != len(md.Tasks) || len(pass.Slots) != len(md.Tasks) {
		return layout{}, fmt.Errorf("a static run needs a plan of the problem's %d tasks", md.n)
	}
	unmatched := make(map[plan.Task][]int32, md.n)
	for t, task := range md.Tasks {
		unmatched[task] = append(unmatched[task], int32(t))
	}
	l := layout{make([]int32, md.n), make([]int32, md.n)}
	for i, task := range pass.Tasks {
		if len(unmatched[task]) == 0 {
			return layout{}, fmt.Errorf("the plan's task %d is not in the problem", i)
		}
		t, lane := unmatched[task][0], pass.Slots[i].Lane
		unmatched[task] = unmatched[task][1:]
		if lane != plan.Floating && (lane < 0 || int(lane) >= len(md.times) ||
			md.times[lane][t] == never || md.machine.Lanes[lane].Rank != int(md.rank[t])) {
			return layout{}, fmt.Errorf("the plan's task %d cannot run on lane %d of this machine", i, lane)
		}
		l.order[i], l.lane[t] = t, lane
	}
	return l, nil
}
