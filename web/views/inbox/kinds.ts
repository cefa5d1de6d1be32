import {
  Bot,
  CircleDollarSign,
  Clock,
  Gauge,
  Hourglass,
  MessageCircleQuestion,
  Radio,
  Scale,
  Stamp,
  StickyNote,
} from 'lucide-react';

const KINDS = {
  gate: { name: 'Approval', icon: Stamp },
  question: { name: 'Question', icon: MessageCircleQuestion },
  budget: { name: 'Budget', icon: CircleDollarSign },
  reconcile: { name: 'Unknown outcome', icon: Scale },
  signal: { name: 'Signal', icon: Radio },
  quota: { name: 'Quota', icon: Gauge },
  timer: { name: 'Timer', icon: Clock },
  host: { name: 'Host step', icon: Bot },
  board: { name: 'Board', icon: StickyNote },
};

export function kindOf(kind: string) {
  return KINDS[kind as keyof typeof KINDS] ?? { name: kind, icon: Hourglass };
}
