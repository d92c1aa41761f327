question: What is the stock of the product "{{ params.product }}"?
cases:
  - {name: kettle, params: {product: kettle}, expect: {stock: 37}}
arms:
  verbose:
    server: verbose
    tools: [get_stock]
    plan: &plan
      - {call: get_stock, args: {product: "{{ params.product }}"}}
  brief:
    server: brief
    tools: [get_stock]
    plan: *plan
drivers: ["agent:smol"]
pairs: 2
budget: {trial: {tokens: 20000}, study: {tokens: 200000}}
