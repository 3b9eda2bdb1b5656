// The logic of node selector requirements. A condition is one requirement on a
// node's label or name, or its opposite: {key, operator, values, field, negated}.
local labels = import 'labels.libsonnet';
local util = import 'util.libsonnet';

local opposite(c) = c { negated: !c.negated };
local compares(c) = c.operator == 'Gt' || c.operator == 'Lt';
local bound(c) = if compares(c) && std.length(c.values) == 1 then labels.integer(c.values[0]);
local unknown(c) = util.any([c.key] + c.values, function(s) util.contains(s, '${'));
local same(c, d) =
  c.key == d.key && c.operator == d.operator && c.field == d.field && c.negated == d.negated && std.set(c.values) == std.set(d.values);

// A sample stands for all the values of a label that no condition tells apart:
// its absence, each value that is named, some other word, and other numbers on
// both sides of each bound.
local samples(c) =
  local other = { absent: false, text: null, number: null }, n = bound(c);
  [other] +
  (if c.field then [] else [other { absent: true }]) +
  (if n == null then [] else [other { number: std.max(near, 0) } for near in [n - 1, n, n + 1]]) +
  [other { text: v, number: labels.integer(v) } for v in c.values];

local operators = {
  In(c, s): util.has(c.values, s.text),
  NotIn(c, s): !util.has(c.values, s.text),
  Exists(c, s): !s.absent,
  DoesNotExist(c, s): s.absent,
  Gt(c, s): bound(c) != null && s.number != null && s.number > bound(c),
  Lt(c, s): bound(c) != null && s.number != null && s.number < bound(c),
};

// fits reports whether some value of c's label meets both c and the others.
local fits(others, c) =
  local related = [c] + [o for o in others if o.key == c.key && o.field == c.field && !unknown(o)];
  if unknown(c) then !util.any(others, function(o) same(o, opposite(c)))
  else util.any(std.flatMap(samples, related), function(s) util.all(related, function(r) operators[r.operator](r, s) != r.negated));

// The search for a node is exponential at worst.
local searchSteps = 4096;

// escapes looks for a node that meets given and fails one condition of each term.
local escapes(given, terms) =
  local search(open, steps) =
    if open == [] then false
    else if open[0].depth == std.length(terms) || steps == 0 then true
    else
      local at = open[0];
      local deeper = [{ given: at.given + [opposite(c)], depth: at.depth + 1 } for c in terms[at.depth] if fits(at.given, opposite(c))];
      search(deeper + open[1:], steps - 1) tailstrict;
  search([{ given: given, depth: 0 }], searchSteps);

{
  operators:: std.objectFields(operators),
  compares:: compares,
  bound:: bound,
  unknown:: unknown,

  new(key, operator, values, field=false):: { key: key, operator: operator, values: values, field: field, negated: false },

  // consistent reports whether some node could meet all the conditions.
  consistent(all):: util.each(all, function(i) fits(all[:i], all[i])),

  // conjoin adds to term each of more that does not already follow from it.
  conjoin(term, more):: std.foldl(function(all, c) if fits(all, opposite(c)) then all + [c] else all, more, term),

  // within reports whether each node that meets given also matches one of terms.
  within(given, terms)::
    !$.consistent(given) ||
    util.any(terms, function(term) std.length($.conjoin(given, term)) == std.length(given)) ||
    !escapes(given, terms),

  // withoutCovered drops each term that has all the conditions of another. Of
  // equal terms the first stays.
  withoutCovered(terms)::
    local covers(wide, narrow) = util.all(wide, function(c) util.any(narrow, function(d) same(c, d)));
    local add(kept, term) =
      if util.any(kept, function(k) covers(k, term)) then kept else [k for k in kept if !covers(term, k)] + [term];
    std.foldl(add, terms, []),
}
