import { Component, type ReactNode } from 'react';
import { Button } from '../components/form.tsx';
import { Notice } from '../components/states.tsx';

interface Props {
  resetOn: string;
  children: ReactNode;
}

/** A view that throws leaves the navigation standing. */
export class Boundary extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override componentDidUpdate({ resetOn }: Props) {
    if (this.state.error && resetOn !== this.props.resetOn) this.setState({ error: undefined });
  }

  override render() {
    if (!this.state.error) return this.props.children;
    const reload = <Button onClick={() => location.reload()}>Reload</Button>;
    return (
      <div className="page">
        <Notice tone="bad" title="This view could not be shown." actions={reload}>
          {this.state.error.message}
        </Notice>
      </div>
    );
  }
}
