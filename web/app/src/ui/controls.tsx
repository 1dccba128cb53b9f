// Native inputs, dressed up, so that keyboards and screen readers work as people expect.

import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useId, useRef, useState } from "preact/hooks";

interface ButtonProps {
  label: string;
  icon?: LucideIcon;
  /** `icon` shows the icon alone. */
  look?: "primary" | "plain" | "icon" | "danger";
  /** A key that does the same. */
  shortcut?: string;
  /** It stays focusable, so that the keyboard's place is not lost when it turns itself off. */
  disabled?: boolean;
  onClick: () => void;
}

export function Button({ label, icon: Icon, look, shortcut, disabled, onClick }: ButtonProps): VNode {
  const iconOnly = look === "icon";
  return (
    <button
      type="button"
      class={`button ${look ?? ""}`}
      aria-label={iconOnly ? label : undefined}
      title={shortcut ? `${label} (${shortcut})` : iconOnly ? label : undefined}
      aria-disabled={disabled}
      onClick={() => disabled || onClick()}
    >
      {Icon && <Icon size={18} aria-hidden />}
      {!iconOnly && label}
    </button>
  );
}

interface FileButtonProps extends Omit<ButtonProps, "onClick"> {
  accept: string;
  multiple?: boolean;
  onFiles: (files: File[]) => void;
}

export function FileButton({ accept, multiple, onFiles, ...button }: FileButtonProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  const onChange = ({ currentTarget }: { currentTarget: HTMLInputElement }): void => {
    onFiles([...(currentTarget.files ?? [])]);
    // So that choosing the same file again is a change.
    currentTarget.value = "";
  };
  return (
    <>
      <Button {...button} onClick={() => input.current?.click()} />
      <input ref={input} type="file" hidden accept={accept} multiple={multiple} onChange={onChange} />
    </>
  );
}

interface ChoicesProps<Value> {
  label: string;
  options: Record<string & Value, string>;
  value: Value;
  onChange: (value: Value) => void;
}

export function Choices<Value extends string>({ label, options, value, onChange }: ChoicesProps<Value>): VNode {
  const name = useId();
  return (
    <div class="choices" role="radiogroup" aria-label={label}>
      {(Object.entries(options) as [Value, string][]).map(([option, text]) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          <span>{text}</span>
        </label>
      ))}
    </div>
  );
}

export function Switch(props: { label: string; on: boolean; onChange: (on: boolean) => void }): VNode {
  return (
    <label class="switch">
      {props.label}
      <input
        type="checkbox"
        role="switch"
        checked={props.on}
        onChange={(event) => props.onChange(event.currentTarget.checked)}
      />
    </label>
  );
}

interface SliderProps {
  label: string;
  /** From 0 to `steps`. */
  value: number;
  steps: number;
  describe: (value: number) => string;
  /** Called when the thumb is let go, so that a drag is one change. */
  onChange: (value: number) => void;
}

export function Slider({ label, value, steps, describe, onChange }: SliderProps): VNode {
  const id = useId();
  const [dragged, setDragged] = useState<number>();
  const text = describe(dragged ?? value);
  return (
    <div class="slider">
      <label for={id}>{label}</label>
      <span aria-hidden>{text}</span>
      <input
        id={id}
        type="range"
        max={steps}
        value={dragged ?? value}
        aria-valuetext={text}
        onInput={(event) => setDragged(event.currentTarget.valueAsNumber)}
        onBlur={() => setDragged(undefined)}
        onChange={(event) => {
          setDragged(undefined);
          onChange(event.currentTarget.valueAsNumber);
        }}
      />
    </div>
  );
}

export function Panel({ title, children }: { title: string; children: ComponentChildren }): VNode {
  const id = useId();
  return (
    <section class="card panel" aria-labelledby={id}>
      <h2 id={id}>{title}</h2>
      {children}
    </section>
  );
}
