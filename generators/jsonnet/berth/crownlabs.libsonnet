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

// usedLayout returns the layout that a spec is written in, or else the current one.
local usedLayout(spec) =
  local has(object) = util.get(object, ['nodeSelector']) != null;
  if !has(spec) && util.any(util.list({ spec: spec }, environments), has) then 'environment' else 'template';

// OpenShift has a kind of the same name.
local expectTemplate(object) =
  local version = util.get(object, ['apiVersion']), name = 'crownlabs.withNodeSelector';
  assert util.get(object, ['kind']) == null || util.expectKind(object, 'Template', name);
  util.require(version == null || std.startsWith(version, 'crownlabs.polito.it/'), name, 'the object is %s, not of crownlabs.polito.it' % util.show(version));

{
  // withNodeSelector returns a mixin for a Template. A filled selector pins every
  // instance; {} or 'any' lets each user choose a node. The layout is 'template'
  // since CrownLabs v0.15.0, and 'environment' before. By default it is the one
  // that the Template uses.
  withNodeSelector(selector, layout=null)::
    local isAny = std.isString(selector) && util.trim(selector) == 'any';
    local value = if isAny then {} else selectors.read(selector, 'selector');
    assert util.require(layout == null || std.isString(layout) && layout in layouts, 'layout', util.show(layout) + " is neither 'template' nor 'environment'");
    assert util.require(
      value != {} || selector == {} || isAny,
      'selector',
      util.show(selector) + " selects nothing; give labels, or {} or 'any' to let users choose"
    );
    local place(spec) = layouts[if layout == null then usedLayout(spec) else layout](spec, value);
    util.mixin(['spec'], function(spec) place(if spec == null then {} else spec)) + { assert expectTemplate(self) },
}
