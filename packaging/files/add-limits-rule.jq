# The program behind add-limits-rule. Input: limits.conf in an array, empty if there is none.
# $rule: the rule, in an array. $known: the networks whose requests it does not apply to.

def allowing_everything: {
  schema: 1,
  identifiers: [
    {name: "everybody", description: "Everybody", type: "always", data: {}},
    {name: "local-interfaces", description: "This host", type: "localif", data: {}}
  ],
  classifiers: [
    {name: "default", description: "Everybody", identifiers: ["everybody"]},
    {name: "friendlies", description: "This host", identifiers: ["local-interfaces"]}
  ],
  limits: [{name: "always", description: "Always passes", type: "pass-fail", data: {pass: true}}],
  applications: [("friendlies", "default")
    | {description: "Limits for \(.)", classifier: ., apply: [{require: "all", limits: ["always"]}]}]
};

def replace($entry): map(select(.name != $entry.name)) + [$entry];

def is_default: (.classifier // "default") == "default";

# Known requesters get a copy of the default's limits, which is safe only if they had them.
def default_is_everybody:
  [.identifiers[]? | select(.type == "always" and (.invert | not)) | .name] as $always
  | any(.classifiers[]?;
        .name == "default" and (.require // "any") == "any" and (.identifiers - $always) != .identifiers);

"udpmon-known" as $name
| {require: "all", limits: [$rule[0].name]} as $group
| (.[0] // allowing_everything)
| if default_is_everybody and any(.applications[]?; is_default)
     and all(.applications[]; (is_default and .invert) | not)
  then . else error("no application plainly covers everybody as 'default', so add the rule by hand") end
| ([.identifiers[] | select(.name == $name) | .data.cidrs[]] + $known | unique) as $cidrs
| .limits |= replace($rule[0])
| .applications |= map(
    select(.classifier != $name)
    | if is_default | not then . else
        .apply -= [$group]
        | (select($cidrs != []) | .classifier = $name | .description = "Known udpmon requesters"),
          (.apply += [$group])
      end)
| if $cidrs == [] then . else
    {name: $name, description: "May ask for more than udpmon's default stream"} as $entry
    | .identifiers |= replace($entry + {type: "ip-cidr-list", data: {cidrs: $cidrs}})
    | .classifiers |= replace($entry + {identifiers: [$name]})
  end
