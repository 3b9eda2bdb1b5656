// Node selectors of CrownLabs Templates.
local selectors = import 'internal/selector.libsonnet';
local util = import 'internal/util.libsonnet';

local environments = ['spec', 'environmentList'];
local bare(object) = if 'nodeSelector' in object then util.without(object, ['nodeSelector']) else object;

// Each layout turns a spec into one with the selector there and nowhere else.
local layouts = {
  template(spec, selector):
    local list = util.list({ spec: spec }, environments);
    spec { nodeSelector::: selector, [if list != [] then 'environmentList']: std.map(bare, super.environmentList) },
  environment(spec, selector):
    assert util.require(util.list({ spec: spec }, environments) != [], util.dotted(environments), 'the Template has no environment to hold the selector');
    bare(spec) { environmentList: [e { nodeSelector::: selector } for e in super.environmentList] },
};

{
  // withNodeSelector returns a mixin for a Template. A filled selector pins every
  // instance; {} or 'any' lets each user choose a node. The layout is 'template'
  // since CrownLabs v0.15.0, and 'environment' before.
  withNodeSelector(selector, layout='template')::
    local value = if selector == 'any' then {} else selectors.read(selector, 'selector');
    assert util.require(std.isString(layout) && layout in layouts, 'layout', util.show(layout) + " is neither 'template' nor 'environment'");
    assert util.require(
      value != {} || selector == {} || selector == 'any',
      'selector',
      util.show(selector) + " selects nothing; give labels, or {} or 'any' to let users choose"
    );
    util.mixin(['spec'], function(spec) layouts[layout](if spec == null then {} else spec, value)),
}
