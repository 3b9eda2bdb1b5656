// The zones of a StorageClass, and its allowedTopologies narrowed to one of them.
local labels = import 'labels.libsonnet';
local provisioners = import 'provisioners.libsonnet';
local util = import 'util.libsonnet';

local zoneLabel = 'topology.kubernetes.io/zone';
local unknown = { scope: '', scopes: [], zoneKeys: [], topologyKeys: [], zoneParameters: [], zoneIDKey: '', zoneSuffix: '', storageZones: false, strict: false };
local matches = { equals: std.primitiveEquals, endsWith: std.endsWith, contains: util.contains };

local intersect(a, b) = std.filter(function(x) util.has(b, x), a);
local standardLabel(key) = if std.type(key) == 'string' && key in provisioners.standardLabels then provisioners.standardLabels[key] else '';
local isZoneKey(key) = standardLabel(key) == zoneLabel;
local isDigit(c) = c >= '0' && c <= '9';
local keysIn(terms) = [util.field(e, 'key') for e in std.join([], terms)];

// The file is a function of the class, so that each fact about it is worked out once.
function(class)
  local p = unknown + std.get(provisioners.known, util.text(class, ['provisioner']), {});
  local terms = [util.list(term, ['matchLabelExpressions']) for term in util.list(class, ['allowedTopologies'])];
  local keys = keysIn(terms);
  local mayObey(key) = p.zoneKeys == [] || util.has(p.zoneKeys + [p.zoneIDKey], key) || p.topologyKeys == [] && standardLabel(key) == '';

  // parameters returns the class's own spellings of lower-case names.
  local spellings = [[util.lower(name), name] for name in util.keys(util.map(class, ['parameters']))];
  local parameters(names) = [s[1] for s in spellings if util.has(names, s[0])];
  local zoneParameters = parameters(p.zoneParameters);
  local words(s) = std.split(std.join('', [if c <= ' ' then ',' else c for c in std.stringChars(s)]), ',');
  local parameterZones = std.set([zone for name in zoneParameters for zone in words(util.text(class, ['parameters', name])) if zone != '']);

  {
    // notZonal returns why a class for each zone would not help, or null.
    notZonal()::
      local set = util.first([
        { name: name, scope: test.scope }
        for test in p.scopes
        for name in parameters([test.name])
        if matches[test.match](util.lower(util.text(class, ['parameters', name])), test.text)
      ]);
      if set != null then
        (if !util.has(['zone', ''], set.scope) then 'with %s: %s each volume spans several zones' % [set.name, class.parameters[set.name]])
      else if p.scope == 'node' then 'each volume of %s is tied to one node' % class.provisioner
      else if p.scope == 'cluster' then 'volumes of %s are not tied to a zone' % class.provisioner,

    // keyFor returns wanted or, if that is null, a key that the provisioner obeys.
    keyFor(wanted)::
      local usable(key) = if p.zoneKeys == [] then isZoneKey(key) else util.has(p.zoneKeys, key);
      if wanted == null then util.first(std.filter(usable, keys) + p.zoneKeys)
      else if !std.isString(wanted) || !labels.isKey(wanted) then util.fail('zoneKey', util.show(wanted) + ' is not a label name')
      else if !mayObey(wanted) then util.fail('zoneKey', '%s does not obey %s, only %s' % [class.provisioner, wanted, std.join(' or ', p.zoneKeys)])
      else wanted,

    // unreported returns why a copy with these allowedTopologies provisions nothing, or null.
    unreported(allowedTopologies)::
      local isReported(key) = util.has(p.topologyKeys, key) || util.any(p.topologyKeys, function(r) std.endsWith(r, '/') && std.startsWith(key, r));
      if util.field(class, 'volumeBindingMode') == 'WaitForFirstConsumer' && p.topologyKeys != [] then util.first([
        '%s does not report the topology key %s for nodes, so a class that waits with that key provisions nothing' % [class.provisioner, key]
        for key in keysIn([term.matchLabelExpressions for term in allowedTopologies])
        if !isReported(key) && !labels.hasPlaceholder(key)
      ]),

    // by returns the zones of the class as key names them. key may be null.
    by(key)::
      local own = if std.isString(key) && mayObey(key) then key else util.first(p.zoneKeys + [zoneLabel]);
      local meaning = if standardLabel(own) == '' && std.endsWith(own, 'zone') then zoneLabel else standardLabel(own);
      // reader returns a function from a value of the expression to a zone, or null if its label says nothing of zones.
      local reader(expression) =
        local label = util.field(expression, 'key');
        if label == own || meaning != '' && standardLabel(label) == meaning then function(value) value
        else if p.zoneSuffix != '' && isZoneKey(label) then
          function(value) value[:util.first(std.findSubstr(p.zoneSuffix, value) + [std.length(value)])];
      local allowed(expressions) =
        local lists = [[read(value) for value in util.list(e, ['values'])] for e in expressions for read in [reader(e)] if read != null];
        if lists != [] then std.set(std.foldl(intersect, lists, lists[0]));

      local perTerm = [allowed(term) for term in terms];
      local topologyZones = if util.has(perTerm, null) then [] else std.foldl(std.setUnion, perTerm, []);
      local inBoth = intersect(parameterZones, topologyZones);
      local parameterConflicts = topologyZones != [] && parameterZones != [] && inBoth == [];

      // Each term with its zones, and the expressions before and after the place of the zone in a copy.
      local gaps = std.makeArray(std.length(terms), function(i)
        local term = terms[i], others = std.filter(function(e) reader(e) == null, term);
        local at = util.first(std.filter(function(j) reader(term[j]) != null, util.indexes(term)) + [std.length(term)]);
        local before = std.makeArray(at, function(j) term[j]), after = std.makeArray(std.length(others) - at, function(j) others[at + j]);
        { zones: perTerm[i], before: before, after: after });

      {
        // allowed returns the zones that every zone expression lists, or null if there is none.
        allowed:: allowed,

        // zones are those to which the class limits its volumes, sorted, or [] for any. Where a driver takes both, the
        // parameter wins, unless it names a zone of the storage while allowedTopologies has those of the nodes.
        zones::
          if parameterZones == [] || p.storageZones && parameterConflicts then topologyZones
          else if inBoth != [] then inBoth
          else parameterZones,

        // A storage zone stays, unless the class itself lists it as a zone of the nodes.
        droppedParameters:: if p.storageZones && inBoth == [] then [] else zoneParameters,

        // badZone returns why the provisioner does not take a value of key for a zone, or null.
        badZone(zone)::
          // The id of an AWS zone has a digit before its first dash, and no name has.
          local parts = std.splitLimit(zone, '-', 1), wantsID = key == p.zoneIDKey;
          local isID = std.length(parts) > 1 && parts[0] != '' && isDigit(util.last(parts[0]));
          if isDigit(zone[0]) && util.has(p.zoneKeys, 'topology.disk.csi.azure.com/zone') && util.all(std.stringChars(zone), isDigit) then
            '%s ignores the zone %s, which needs its region, as in eastus2-%s' % [class.provisioner, util.show(zone), zone]
          else if p.zoneSuffix != '' && util.contains(zone, '-') then
            '%s takes a location such as fsn1, and %s is not one' % [class.provisioner, util.show(zone)]
          else if p.zoneIDKey != '' && wantsID != isID then
            "%s takes a zone's %s, and %s is not one" % [key, if wantsID then 'id such as use1-az1' else 'name such as us-east-1a', util.show(zone)],

        // badCopies returns why the copies of the class might not provision, or null.
        badCopies(wanted)::
          local refused = if p.strict then parameters(['zone', 'zones']) else [];
          local mixesIDs = if key == p.zoneIDKey then zoneParameters != [] || util.any(keys, isZoneKey) else util.has(keys, p.zoneIDKey);
          if mixesIDs then "%s cannot make a volume for both a zone's id (%s) and its name" % [class.provisioner, p.zoneIDKey]
          else if !p.storageZones && parameterConflicts then 'its parameter %s and its allowedTopologies have no zone in common' % zoneParameters[0]
          else if p.storageZones && parameterZones != [] && topologyZones == [] && !util.has(wanted, parameterZones[0]) then
            'its parameter %s puts every volume in the storage zone %s, which need not be a zone of any node' % [zoneParameters[0], parameterZones[0]]
          else if refused != [] then '%s refuses the parameter %s, so the class provisions nothing' % [class.provisioner, refused[0]],

        // narrow keeps the terms that allow zone, limited to it. The API server refuses
        // two equal terms, and a key twice in one.
        narrow(zone)::
          local only = [{ key: key, values: [zone] }];
          local id(term) = std.foldl(function(all, e) all { [util.text(e, ['key'])]: std.sort(util.list(e, ['values'])) }, term, {});
          local kept = [gap.before + only + gap.after for gap in gaps if gap.zones == null || util.has(gap.zones, zone)];
          [{ matchLabelExpressions: term } for term in if kept == [] then [only] else util.unique(kept, function(a, b) id(a) == id(b))],
      },
  }
