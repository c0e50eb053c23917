package rules

import (
	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"sluice/shared/fraud"
)

// activation shows CEL the features without copying them into a map.
type activation fraud.Features

var variables = map[string]func(*activation) ref.Val{
	"amount":       func(f *activation) ref.Val { return types.Int(f.Amount) },
	"major":        func(f *activation) ref.Val { return types.Int(f.Major) },
	"worth":        func(f *activation) ref.Val { return types.Int(f.Worth) },
	"currency":     func(f *activation) ref.Val { return types.String(f.Currency) },
	"channel":      func(f *activation) ref.Val { return types.String(f.Channel) },
	"rail":         func(f *activation) ref.Val { return types.String(f.Rail) },
	"new_payee":    func(f *activation) ref.Val { return types.Bool(f.NewPayee) },
	"count_1h":     func(f *activation) ref.Val { return types.Int(f.Count1h) },
	"count_24h":    func(f *activation) ref.Val { return types.Int(f.Count24h) },
	"sum_24h":      func(f *activation) ref.Val { return types.Int(f.Sum24h) },
	"payees_24h":   func(f *activation) ref.Val { return types.Int(f.Payees24h) },
	"usual_amount": func(f *activation) ref.Val { return types.Int(f.UsualAmount) },
	"duplicate":    func(f *activation) ref.Val { return types.Bool(f.Duplicate) },
}

func (f *activation) ResolveName(name string) (any, bool) {
	read, ok := variables[name]
	if !ok {
		return nil, false
	}
	return read(f), true
}

func (*activation) Parent() cel.Activation { return nil }

func declarations() []cel.EnvOption {
	var options []cel.EnvOption
	for name, read := range variables {
		options = append(options, cel.Variable(name, read(&activation{}).Type().(*types.Type)))
	}
	return options
}
